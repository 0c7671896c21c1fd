"""Shows the engine's source as it is installed."""

import ast
import inspect
import textwrap

from IPython.display import Markdown


def source(module, *names):
    """Show the definitions with these names, such as "Op.apply", or else the whole module."""
    text = inspect.getsource(module)
    lines = text.splitlines()

    def excerpt(name):
        node = ast.parse(text)
        for part in name.split("."):
            node = [child for child in node.body if _defines(child) == part][-1]
        start = node.lineno - 1
        while lines[start - 1].lstrip().startswith(("#", "@")):
            start -= 1
        kept = [line for line in lines[start : node.end_lineno] if not line.startswith("# fmt:")]
        return textwrap.dedent("\n".join(kept)) + "\n" * isinstance(node, ast.FunctionDef)

    code = "\n".join(map(excerpt, names)) or text
    return Markdown(f"*{module.__name__.replace('.', '/')}.py*\n\n```python\n{code.rstrip()}\n```")


def _defines(node):
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
