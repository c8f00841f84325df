"""The ground's shape, and the law by which it carries contact points."""
