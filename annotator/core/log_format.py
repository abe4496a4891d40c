import logging
import re


class WithoutSecrets(logging.Formatter):
    """Django logs the path of a request that fails, and these paths are keys."""

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"/(link|phone)/[^/\s]+", r"/\1/...", super().format(record))
