"""Graph mode: operators as the nodes of a graph, under the vendor's IR names."""

from ascend_sim.ge._graph import Graph, Node

__all__ = ["Graph", "Node"]
