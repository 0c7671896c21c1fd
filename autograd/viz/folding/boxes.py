"""The things that a folded picture is made of: boxes of nodes, and frames around boxes."""

from dataclasses import dataclass, field

from autograd.core.marks import Call
from autograd.core.value import Value
from autograd.viz.records import Index


@dataclass(eq=False)
class Frame:
    """A group or a module whose insides are in sight."""

    title: str
    outer: Frame | None


@dataclass(eq=False)
class Box:
    """One box of a picture: the nodes whose numbers it shows, and those folded out of sight."""

    shown: list[Value] = field(default_factory=list)
    hidden: list[Value] = field(default_factory=list)
    title: str = ""
    """The name of an array or of what made it. Without one, the box goes by what it holds."""
    maker: str = ""
    """What made the values, where the title does not say, and at which steps."""
    index: dict[Value, Index] = field(default_factory=dict)
    """The true place of each shown node, if that is known for them all."""
    calls: list[Call] = field(default_factory=list)
    """The calls that the box stands for."""
    frame: Frame | None = None

    def frames(self) -> list[Frame]:
        """List the frames around the box, the outermost first."""
        found, frame = list[Frame](), self.frame
        while frame:
            found.insert(0, frame)
            frame = frame.outer
        return found
