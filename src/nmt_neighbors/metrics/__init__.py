"""What queries share with their neighbours. docs/method.md defines every number."""
