"""One module for each rule: it hands the rule's files and settings to the library."""
