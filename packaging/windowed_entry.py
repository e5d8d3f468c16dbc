"""The start of TorchWizard.exe, which has no console: what would be printed goes in a dialog."""

import io
import sys

assert sys.platform == "win32"

from installer_gui.base import crash  # noqa: E402

sys.stdout = sys.stderr = printed = io.StringIO()
crash.report_crashes(crash.show_native_dialog)
crash.report_native_crashes()
try:
    from installer_gui.__main__ import main
    from installer_gui.base.logs import log

    code = main()
except Exception as error:
    sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(4)
if code and printed.getvalue():
    log.info("%s", printed.getvalue())
    first_paragraph = printed.getvalue().strip().partition("\n\n")[0]
    crash.show_native_dialog(f"{first_paragraph}\n\n{crash.crash_text()}")
sys.exit(code)
