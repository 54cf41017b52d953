"""Writes a Python kernel out as C, statement for statement, so that a peer cannot fall behind.

Every local has one given type, except loop counters. In a tuple assignment, no value may read a
name that an earlier target of the same statement sets.
"""

import ast
import inspect
from typing import Any

_TYPES = {"int": "int32_t", "ptr32": "int32_t *", "ints": "int32_t *", "floats": "float *"}
_FUNCTIONS = {"abs": "fabsf", "sqrt": "sqrtf", "floor": "float2int", "int": "(int32_t)"}
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "-",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitOr: "|", ast.BitAnd: "&", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "&&", ast.Or: "||",
}  # fmt: skip


def to_c(function: Any, local_type: str) -> str:
    """The function as `void kernel(const int32_t *arguments)`. Any result is dropped."""
    tree: Any = ast.parse(inspect.getsource(function)).body[0]
    code = function.__code__
    lines = ["void kernel(const int32_t *arguments) {"]
    for index, argument in enumerate(tree.args.args):
        kind = _TYPES[argument.annotation.id]
        lines.append(f"{kind} {argument.arg} = ({kind})arguments[{index}];")
    lines.append(f"{local_type} {', '.join(code.co_varnames[code.co_argcount :])};")
    known = {k: v for k, v in function.__globals__.items() if k not in code.co_varnames}
    return "\n".join([*lines, _Writer(known).block(tree.body), "}"])


class _Writer:
    def __init__(self, constants: dict[str, Any]) -> None:
        self._constants = constants

    def block(self, body: list[ast.stmt]) -> str:
        return "\n".join(["{", *map(self._statement, body), "}"])

    def _statement(self, node: ast.stmt) -> str:
        value, block = self._value, self.block
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                pairs = zip(targets, values, strict=True)
                return " ".join(f"{value(target)} = {value(each)};" for target, each in pairs)
            case ast.Assign():
                return " = ".join(map(value, [*node.targets, node.value])) + ";"
            case ast.AugAssign():
                whole = ast.BinOp(node.target, node.op, node.value)
                return f"{value(node.target)} = {value(whole)};"
            case ast.If():
                return f"if ({value(node.test)}) {block(node.body)} else {block(node.orelse)}"
            case ast.While():
                return f"while ({value(node.test)}) {block(node.body)}"
            case ast.For(target=ast.Name(id=name), iter=ast.Call(args=[stop])):
                return f"for (int {name} = 0; {name} < {value(stop)}; {name}++) {block(node.body)}"
            case ast.Return() | ast.Continue() | ast.Break():
                return f"{type(node).__name__.lower()};"
            case ast.Expr(value=ast.Constant()):
                return ""
        raise NotImplementedError(f"No C for: {ast.unparse(node)}")

    def _value(self, node: ast.expr) -> str:
        value = self._value
        match node:
            case ast.Constant(value=float(number)):
                return f"({number!r}f)"
            case ast.Constant(value=int(number)):
                return f"({number:d})"
            case ast.Name(id=name):
                known = name in self._constants
                return value(ast.Constant(self._constants[name])) if known else name
            case ast.Subscript():
                return f"{value(node.value)}[{value(node.slice)}]"
            case ast.BinOp(op=ast.FloorDiv()):
                return f"floor_divide({value(node.left)}, {value(node.right)})"
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return f"({value(left)} {_OPERATORS[type(op)]} {value(right)})"
            case ast.BoolOp():
                return f"({_OPERATORS[type(node.op)].join(map(value, node.values))})"
            case ast.UnaryOp():
                return f"({_OPERATORS[type(node.op)]}{value(node.operand)})"
            case ast.IfExp():
                return f"({value(node.test)} ? {value(node.body)} : {value(node.orelse)})"
            case ast.Call(func=ast.Name(id=name), args=[argument]):
                return f"{_FUNCTIONS[name]}({value(argument)})"
        raise NotImplementedError(f"No C for: {ast.unparse(node)}")
