"""Runs the viper kernels in CPython, failing wherever 32-bit viper would differ.

Every intermediate value must fit an int32. The one exception is declared in the source: sums and
products in a statement that names a `_mod32` variable may wrap, since they are exact modulo 2**32.
"""

import ast
import inspect
import operator
from contextlib import contextmanager

from dtnd.native.firmware import compile_kernels, swap_kernels

RING = (ast.Add, ast.Sub, ast.Mult)


def int32(value):
    if not -(2**31) <= value < 2**31:
        raise OverflowError(f"{value} does not fit 32 bits")
    return value


def shift_count(value):
    if not 0 <= value < 32:
        raise OverflowError(f"a shift by {value}")
    return value


def index(value):
    if operator.index(value) < 0:
        raise IndexError(f"a pointer read at {value}")
    return value


def _call(name, node):
    return ast.Call(ast.Name(name, ast.Load()), [node], [])


class _Instrument(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.LShift | ast.RShift):
            node.right = _call("shift_count", node.right)
        return _call("int32", node)

    def visit_Subscript(self, node):
        self.generic_visit(node)
        node.slice = _call("index", node.slice)
        return node

    def visit_AugAssign(self, node):
        value = ast.BinOp(ast.parse(ast.unparse(node.target)).body[0].value, node.op, node.value)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_Assign(self, node):
        if "_mod32" not in ast.unparse(ast.fix_missing_locations(node)):
            return self.generic_visit(node)
        node.value = self._modular(node.value)
        if "_mod32" not in ast.unparse(node.targets[0]):
            node.value = _call("int32", node.value)
        return node

    def _modular(self, node):
        if isinstance(node, ast.BinOp) and isinstance(node.op, RING):
            node.left, node.right = self._modular(node.left), self._modular(node.right)
            return node
        assert isinstance(node, ast.Name) or "_mod32" not in ast.unparse(node)
        return self.visit(node)


def checked(function):
    lines, first = inspect.getsourcelines(function)
    tree = ast.increment_lineno(ast.parse("".join(lines)), first - 1)
    tree.body[0].decorator_list = []
    tree = ast.fix_missing_locations(_Instrument().visit(tree))
    scope = {**function.__globals__, "int32": int32, "shift_count": shift_count, "index": index}
    exec(compile(tree, function.__code__.co_filename, "exec"), scope)
    return scope[function.__name__]


@contextmanager
def kernels(wrap):
    """Run the kernels through `wrap` for a while; they are compiled again afterwards."""
    swap_kernels(wrap)
    try:
        yield
    finally:
        compile_kernels()
