"""The calendar environment over other ecosystems' protocols. Each module needs its own extra."""
