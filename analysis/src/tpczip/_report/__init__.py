"""The command tpczip-report and its page."""
