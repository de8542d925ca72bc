"""Self-contained HTML pages on launches and explorations, for a browser or a notebook."""

from ascend_sim._report.pages import exploration_page, launches_page

__all__ = ["exploration_page", "launches_page"]
