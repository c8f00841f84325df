"""Reading what people type: units, TOML, tables, expressions, limits and error messages."""
