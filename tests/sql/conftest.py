import pytest


@pytest.fixture(scope="package")
def session(spark):
    """With a run's settings. Java's compiler would take longer over this SQL than its few rows take without it."""
    session = spark.newSession()
    settings = {"session.timeZone": "UTC", "ansi.enabled": "false", "codegen.wholeStage": "false"}
    settings |= {"codegen.factoryMode": "NO_CODEGEN", "subexpressionElimination.enabled": "false"}
    for key, value in settings.items():
        session.conf.set(f"spark.sql.{key}", value)
    return session
