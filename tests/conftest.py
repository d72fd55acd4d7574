import matplotlib
from hypothesis import HealthCheck, settings

from installed import report_what_to_install

matplotlib.use("Agg")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    report_what_to_install(terminalreporter)
