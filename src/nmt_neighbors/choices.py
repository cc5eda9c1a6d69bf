"""The values of the settings that the config, the commands and the Python API share. The first is the default."""

UNITS = ("auto", "token", "word")
POOLS = ("mean", "first", "last")
PARSERS = ("auto", "stanza", "none")
