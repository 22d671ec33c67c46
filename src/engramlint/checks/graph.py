"""Groups in graphs. Nothing here recurses, since a chain of notes can be of any length."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Clusters(Generic[Node]):
    """Things joined pairwise, and so transitively (union-find)."""

    def __init__(self) -> None:
        self._parents: dict[Node, Node] = {}

    def root(self, node: Node) -> Node:
        parents = self._parents
        while (parent := parents.get(node, node)) != node:
            parents[node] = parents[parent]
            node = parents[node]
        return node

    def join(self, first: Node, second: Node) -> None:
        self._parents.setdefault(first, first)
        self._parents.setdefault(second, second)
        self._parents[self.root(second)] = self.root(first)

    def groups(self) -> list[list[Node]]:
        grouped: dict[Node, list[Node]] = {}
        for node in list(self._parents):
            grouped.setdefault(self.root(node), []).append(node)
        return [group for group in grouped.values() if len(group) > 1]


def cycles(edges: Mapping[Node, Sequence[Node]]) -> Iterator[list[Node]]:
    """Each largest set of nodes that all reach one another (Kosaraju); a lone node needs a loop."""
    finished: list[Node] = []
    seen: set[Node] = set()
    for start in edges:
        stack = [] if start in seen else [(start, iter(edges[start]))]
        seen.add(start)
        while stack:
            node, following = stack[-1]
            step = next((other for other in following if other not in seen), None)
            if step is None:
                finished.append(node)
                stack.pop()
            else:
                seen.add(step)
                stack.append((step, iter(edges.get(step, ()))))
    backwards: dict[Node, list[Node]] = {}
    for node, others in edges.items():
        for other in others:
            backwards.setdefault(other, []).append(node)
    placed: set[Node] = set()
    for start in reversed(finished):
        group = reachable([start], backwards, placed)
        if len(group) > 1 or (group and start in edges.get(start, ())):
            yield group


def reachable(starts: Iterable[Node], edges: Mapping[Node, Sequence[Node]], seen: set[Node]) -> list[Node]:
    """The starts and all that they lead to, without passing through `seen`, to which they are added."""
    found = [node for node in dict.fromkeys(starts) if node not in seen]
    seen.update(found)
    for node in found:
        for other in edges.get(node, ()):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
