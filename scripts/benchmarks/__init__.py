"""Compares sprof with its peers. Run it through scripts/bench."""
