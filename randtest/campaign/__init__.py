"""Evidence from many streams under one false-alarm bound: --state, --streams and `combine`."""
