"""Stores the choice of card inside an environment, where it holds without activation."""

from installer_gui.base.files import replace_text
from installer_gui.install.environment import Environment

# Python runs .pth files in name order; this one goes before any that might import torch.
_PIN_NAME = "00_torch_wizard_gpu.pth"


def write_pin(environment: Environment, mask: str | None) -> None:
    """Only a default: whoever sets the variable for one run still gets what they asked for."""
    path = environment.site_packages / _PIN_NAME
    if mask is None:
        path.unlink(missing_ok=True)
        return
    replace_text(
        path,
        "# Written by Torch Wizard: the graphics card that PyTorch uses in this environment.\n"
        f"import os; os.environ.setdefault('HIP_VISIBLE_DEVICES', {mask!a})\n",
    )
