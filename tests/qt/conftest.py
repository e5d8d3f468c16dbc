import pytest

from installer_gui.plan.request import Request
from tests.support.driver import Driver


@pytest.fixture
def wizard(qtbot, bench):
    drivers = []

    def open_wizard(recording=None, first="HardwarePage", **wishes):
        sources = {"index_url": bench.index.url, "package_index": bench.general.url}
        drivers.append(Driver(Request(**sources | wishes), recording))
        return drivers[-1].wait_for(first)

    yield open_wizard
    for driver in drivers:
        driver.close()
