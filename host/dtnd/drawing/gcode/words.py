"""One line of G-code to its words: comments, parameters and expressions dealt with."""

import ast
import math
import operator
import re
from collections.abc import Callable

from dtnd.drawing.gcode.unknown import Form

Words = list[tuple[str, str]]  # a letter, and its number as text; "" for a bare letter

_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)"
_PLAIN_LINE = re.compile(rf"(?:[A-CF-LN-Z]{_NUMBER}\s*+)*+", re.ASCII)
_PLAIN_WORD = re.compile(r"([A-Z])([-+.\d]+)")
# 1E-05 is how scripts print small numbers, but X1E5 in a line with no spaces is two words.
_PACKED_WORD = re.compile(rf"([A-Z])((?:{_NUMBER}(?:E[-+]\d\d?(?![\d.]))?+)?+)|([^\s,])", re.ASCII)
_SPACED_WORD = re.compile(rf"([A-Z])\s*+((?:{_NUMBER}(?:E[-+]?\d++(?!\.))?+)?+)|([^\s,])", re.ASCII)
_COMMENT = re.compile(
    r"\((?:[^()]|\([^()]*+\))*+\)|\(.*|;.*|//.*|\*\d++\s*+$|^\s*+[%/]|[\x1a\ufeff]"
)
_FREE_TEXT = re.compile(
    r"(?:N\d+\s*)?M0*(?:(0|1|6|600)|117|118|23|28|291|550|862\.\d)(?![\d.])(.*)"
)
# Grbl's and Makelangelo's own commands.
_CONTROLLER_LINE = re.compile(r"\$|D\d+(?!.*G\d)")
_SCRIPT_COMMENT = re.compile(r"#(?:\s|$|[A-Z#!])")
_INLINE_LASER = re.compile(r"(M0?[345])\s*I(?=\s*(?:S|$))")  # Marlin's flag, with no number
_MACRO = re.compile(r"(?:N\d+\s+)?(_*[A-Z]{2}[A-Z_]*+)(.*)")
_CONTROL_FLOW = re.compile(r"\b(?:SUB|ENDSUB|CALL|WHILE|REPEAT|IF|GOTO|DO)(?![A-Z_])")
_COULD_MOVE = re.compile(r"(?<![A-Z_])(?:[GXYZ]\s*[-+.]?[\d#[]|M\d)")
_PARAMETER = re.compile(r"#(\d+|<[^<>]*>)")
_ASSIGNMENT = re.compile(r"#(\d++|<[^<>]*+>)\s*+=((?:(?!#(?:\d++|<[^<>]*+>)\s*+=).)*+)")
_BRACKETS = re.compile(r"(SIN|COS|TAN|SQRT|ABS|ROUND|FIX|FUP)?\s*+\[([^][]*+)]")
_MAX_LINE_CHARACTERS = 1000  # comments aside

_FUNCTIONS: dict[str | None, Callable[[float], float]] = {
    None: float,
    "SIN": lambda degrees: math.sin(math.radians(degrees)),
    "COS": lambda degrees: math.cos(math.radians(degrees)),
    "TAN": lambda degrees: math.tan(math.radians(degrees)),
    "SQRT": math.sqrt,
    "ABS": abs,
    "ROUND": lambda value: math.copysign(math.floor(abs(value) + 0.5), value),
    "FIX": math.floor,
    "FUP": math.ceil,
}
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class Lexer:
    """Reads lines in order, as it must remember parameters. Bad lines raise ValueError."""

    def __init__(self) -> None:
        self._parameters: dict[str, float] = {}
        self.message = ""  # what the latest pause asked of the operator
        self.unknown = Form("", (), "")  # the latest line that is not G-code

    def words(self, line: str) -> Words | None:
        """None for a line that is not G-code."""
        line = line.upper()
        if _PLAIN_LINE.fullmatch(line):
            return _PLAIN_WORD.findall(line)
        line = _COMMENT.sub(" ", line).strip()
        if not line or _SCRIPT_COMMENT.match(line):
            return []
        if _CONTROLLER_LINE.match(line):
            return self._unknown(line)
        if len(line) > _MAX_LINE_CHARACTERS:
            raise ValueError(f"it is over the limit of {_MAX_LINE_CHARACTERS} characters")
        if text := _FREE_TEXT.match(line):
            if not text[1]:
                return []
            self.message = text[2].strip()
            if text[1] == "1" and re.fullmatch(_NUMBER, self.message):
                return [("M", "1"), ("S", self.message)]
            if not re.fullmatch(rf"(?:[A-Z]{_NUMBER}\s*)+", self.message):
                return [("M", text[1])]
        if _CONTROL_FLOW.search(line) and re.match(r"(?:N\d+\s*)?(?:O[\d<]|IF|WHILE|GOTO)", line):
            raise ValueError("subroutines and loops are not supported")
        if macro := _MACRO.match(line):
            return self._macro(macro[1], macro[2])
        line = _INLINE_LASER.sub(r"\1", line)
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
        if "#" in line or "[" in line:
            line = self._substitute(line)
        found = (_SPACED_WORD if " " in line or "\t" in line else _PACKED_WORD).findall(line)
        is_homing = any(letter == "G" and number in ("28", "30") for letter, number, _ in found)
        if any(stray or not (number or is_homing) for _, number, stray in found):
            if re.match(r"(?:N\d+\s*)?M(?:[1-9]\d\d+|1[78]|84)(?![\d.])", line) and not re.match(
                r"(?:N\d+\s*)?M(?:280|300|340|106)\b", line
            ):
                return self._unknown(line)  # a printer's set-up, such as "M84 X Y"
            return self._pass_over(line)
        return [(letter, number) for letter, number, _ in found]

    def _macro(self, name: str, rest: str) -> Words | None:
        """Klipper's named commands, as the codes that do the same."""
        if pen := re.fullmatch(r"PEN[_ ]*(UP|DOWN)", name + rest):
            return [("M", "107" if pen[1] == "UP" else "106")]
        if name == "SET_SERVO" and (angle := re.search(rf"(?:ANGLE|WIDTH)=({_NUMBER})", rest)):
            return [("M", "280"), ("S", angle[1])]
        if name == "SET_GCODE_OFFSET" and re.search("[XY]", rest):
            raise ValueError("SET_GCODE_OFFSET would move the drawing, and is not supported")
        return self._unknown(name + rest) if "_" in name else self._pass_over(name + rest)

    def _pass_over(self, line: str) -> Words | None:
        if _COULD_MOVE.search(line) or re.match(r"[XYZ]\s*[-+]?(?:NAN|INF)", line):
            raise ValueError(f"{line[:60]!r} is not letters each with a finite number")
        return self._unknown(line)

    def _unknown(self, line: str) -> Words | None:
        line = re.sub(r"^N\d+\s*", "", line[:80])
        numbers = tuple(map(float, re.findall(_NUMBER, line, re.ASCII)))
        self.unknown = Form(repr(re.split(r"[\s=]", line)[0][:30]), numbers, repr(line))
        return None

    def _substitute(self, line: str) -> str:
        """Carry out assignments, and replace parameters and [expressions] by their values."""
        assigned = {_key(name): self._evaluate(f"[{v}]") for name, v in _ASSIGNMENT.findall(line)}
        line = self._evaluate(_ASSIGNMENT.sub("", line))
        self._parameters.update((name, float(value)) for name, value in assigned.items())
        return line

    def _evaluate(self, text: str) -> str:
        def look_up(match: re.Match[str]) -> str:
            if _key(match[1]) not in self._parameters:
                raise ValueError(f"the parameter {match[0][:30]} has no value yet")
            return f"[{self._parameters[_key(match[1])]:.12f}]"

        text, count = _PARAMETER.sub(look_up, text), 1
        while count:
            text, count = _BRACKETS.subn(_calculate, text)
            text = text.replace("--", "+").replace("+-", "-")
        return text


def _key(name: str) -> str:
    return name.replace(" ", "").lstrip("0")


def _calculate(match: re.Match[str]) -> str:
    def value(node: ast.expr) -> float:
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](value(node.left), value(node.right))
        if isinstance(node, ast.UnaryOp):
            return _OPERATORS[type(node.op)](value(node.operand))
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            return float(node.value)
        raise ValueError

    text = re.sub(r"(?<![\d.])0+(?=\d)", "", match[2].replace("MOD", "%").strip())
    # A negative number that came from a parameter is one operand, also under a power.
    text = re.sub(r"(^|[-+*/%])\s*(-[\d.]+)(?=\s*\*\*)", r"\1(\2)", text)
    try:
        if not re.fullmatch(r"[-+*/%().\d\s]{1,300}", text, re.ASCII):
            raise ValueError
        result = _FUNCTIONS[match[1]](value(ast.parse(text, mode="eval").body))
        if not abs(result) < 1e15:
            raise ValueError
    except (SyntaxError, KeyError, ValueError, ArithmeticError):
        raise ValueError(f"{match[0][:60]!r} cannot be worked out") from None
    return f"{result:.12f}"
