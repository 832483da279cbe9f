"""The engine: streams, nodes, graphs and the scheduler. It knows nothing of speech."""
