"""The map of a scenario: its ground, obstacles, soil and route, and mobility maps under them."""
