"""Self-contained HTML pages on launches and explorations, for a browser or a notebook."""

from ascend_sim._report.pages import comparison_page, exploration_page, launches_page, rule_page

__all__ = ["comparison_page", "exploration_page", "launches_page", "rule_page"]
