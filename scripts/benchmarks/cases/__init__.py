"""One benchmark a file. Each defines `run(bench: Bench) -> list[Row]` and is found by its name."""
