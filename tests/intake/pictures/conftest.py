from tests.intake.pictures.samples import reader, without_extra  # noqa: F401
