"""Bundled examples. Each is a model file here, or an entry in some module's ``EXAMPLES``."""
