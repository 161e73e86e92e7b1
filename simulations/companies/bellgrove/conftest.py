collect_ignore = ["code"]  # The company's tests are sample data.
