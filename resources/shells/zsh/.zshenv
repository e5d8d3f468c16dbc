# zsh finds this file through ZDOTDIR. From here on it reads the user's own files, and the
# environment is put first only after them, just before the first prompt.
if [[ -n $TORCH_WIZARD_ZDOTDIR ]]; then ZDOTDIR=$TORCH_WIZARD_ZDOTDIR; else unset ZDOTDIR; fi
[[ ! -f ${ZDOTDIR:-$HOME}/.zshenv ]] || . "${ZDOTDIR:-$HOME}/.zshenv"
_torch_wizard_activate() {
  export PATH="$TORCH_WIZARD_SCRIPTS:$PATH" VIRTUAL_ENV="$TORCH_WIZARD_ENVIRONMENT"
  PS1="($VIRTUAL_ENV_PROMPT) $PS1"
  precmd_functions=(${precmd_functions:#_torch_wizard_activate})
}
precmd_functions+=(_torch_wizard_activate)
