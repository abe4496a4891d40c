"""Classes that the settings name. DRF loads them during its own import, so they import no views."""

from typing import Any

from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 50, "page_size", 1000

    def get_page_number(self, request: Any, paginator: Any) -> Any:
        """With `or_last`, a page past the end is the last one. A list may have shrunk since it was shown."""
        number = super().get_page_number(request, paginator)
        return paginator.get_page(number).number if "or_last" in request.query_params else number


class AlwaysJson(DefaultContentNegotiation):
    """Files are fetched with all sorts of Accept headers, and their errors are JSON all the same."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except exceptions.NotAcceptable:
            return renderers[0], renderers[0].media_type
