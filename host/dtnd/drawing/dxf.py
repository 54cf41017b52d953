"""DXF drawings, as a CAD program would plot them on white paper. Runs in a worker."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import ezdxf
from ezdxf import recover, units
from ezdxf.addons.drawing import config
from ezdxf.addons.drawing.backend import Backend
from ezdxf.addons.drawing.frontend import UniversalFrontend
from ezdxf.addons.drawing.pipeline import RenderPipeline2d
from ezdxf.addons.drawing.properties import LayoutProperties, RenderContext
from ezdxf.audit import AuditError
from ezdxf.document import Drawing as Document
from ezdxf.lldxf.tagger import binary_tags_loader
from ezdxf.math import BoundingBox, Vec2, Vec3
from ezdxf.path import Command, Path, from_vertices, make_path

from dtnd.drawing.canvas import Canvas
from dtnd.drawing.glyphs import CAP_HEIGHT
from dtnd.drawing.model import LeftOut
from dtnd.drawing.painting import BLACK, WHITE, Paint, Style
from dtnd.drawing.text import letter_line
from dtnd.errors import DtndError
from dtnd.files import limits

_CUBICS_PER_CIRCLE = 16  # within a ten-millionth of the radius
_SPLINE_SHARE = 1e-5  # of its size, for a spline that is no chain of cubics
_NOT_DRAWN = {"IMAGE", "XLINE", "RAY", "OLE2FRAME", "PDFUNDERLAY", "DWFUNDERLAY", "DGNUNDERLAY"}
_DAMAGE = (AuditError.INVALID_FLOATING_POINT_VALUE, AuditError.INVALID_INTEGER_VALUE)
# $INSUNITS, from 1 on.
_UNITS_MM = (25.4, 304.8, 1609344, 1, 10, 1e3, 1e6, 25.4e-6, 0.0254, 914.4, 1e-7, 1e-6, 1e-3, 100)


def paint(data: bytes) -> tuple[Canvas, None, tuple[str, ...]]:
    """The shapes, no page, and notes."""
    try:
        document = _load(data)
        layouts = (document.layout(name) for name in document.layout_names_in_taborder())
        model = document.modelspace()
        layout = model if len(model) else next(filter(len, layouts), model)
        _count_entities(layout, document, {})
        unit_mm, unit_notes = _unit_mm(document, b"$INSUNITS" in data)
        backend = _Backend(unit_mm)
        frontend = _Frontend(document, backend)
        frontend.draw_layout(layout, layout_properties=LayoutProperties(layout.name, WHITE))
    except (DtndError, MemoryError):
        raise
    except Exception as error:  # damage surfaces in ezdxf as errors of any type
        reason = str(error).strip().rstrip(".")[:120] or type(error).__name__
        raise DtndError(f"it is a damaged DXF file ({reason}). Export it again.") from error
    notes = unit_notes if backend.canvas.shape_count else []
    if frontend.left_out:
        kinds = ", ".join(
            f"{count} {kind[:30]}" for kind, count in frontend.left_out.most_common(8)
        )
        notes.append(LeftOut(f"These cannot be drawn, and are left out: {kinds}."))
    if frontend.hidden_layers:
        names = ", ".join(repr(name[:30]) for name in list(frontend.hidden_layers)[:8])
        notes.append(f"Layers that are off, frozen or not for plotting are left out: {names}.")
    return backend.canvas, None, tuple(notes)


def _load(data: bytes) -> Document:
    if data.startswith(b"AutoCAD Binary DXF"):
        document = Document.load(binary_tags_loader(data))
        document.audit()
        return document
    if max(data.count(b"\n"), data.count(b"\r")) > limits.MAX_DXF_LINES:
        raise limits.too_much(f"{limits.MAX_DXF_LINES:,} lines")
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not re.search(rb"[\r\n]\s*(?:EOF|ENDSEC)\b", data[-1000:]):
        raise DtndError("the DXF file is cut short. Export or copy it again.")
    if not re.search(rb"SECTION\r?\n", data):  # ezdxf would find no section, and say nothing
        data = re.sub(rb"[ \t]*(?:\r\n?|\n)", b"\n", data)
    document, auditor = recover.read(io.BytesIO(data), errors="ignore")
    for entry in (*auditor.errors, *auditor.fixes):
        if entry.code in _DAMAGE:
            raise ValueError(entry.message.removeprefix("recovered "))
    return document


def _count_entities(block: Any, document: Document, counts: dict[str, int | None]) -> int:
    """How many there are once every block is put in, which must not be too many."""
    total = 0
    for entity in block:
        total += 1
        if entity.dxftype() == "INSERT" and (inner := entity.block()) is not None:
            if inner.name not in counts:
                counts[inner.name] = None
                if list(counts.values()).count(None) > limits.MAX_DXF_DEPTH:
                    raise limits.too_much(f"{limits.MAX_DXF_DEPTH} blocks within each other")
                counts[inner.name] = _count_entities(inner, document, counts)
            if (count := counts[inner.name]) is None:
                raise DtndError(f"the block {inner.name[:40]!r} contains itself. Repair the file.")
            total += (count + 1) * max(1, entity.mcount) - 1
        if total > limits.MAX_DXF_ENTITIES:
            raise limits.too_much(f"{limits.MAX_DXF_ENTITIES:,} entities, counting every block")
    return total


def _unit_mm(document: Document, is_declared: bool) -> tuple[float, list[str]]:
    code = document.units if is_declared else 0  # ezdxf would supply metres
    if not 0 < code <= len(_UNITS_MM):
        return 1.0, ["The file names no unit, so it is read in millimetres."]
    unit_mm = _UNITS_MM[code - 1]
    return unit_mm, [f"The file's unit is {units.unit_name(code).lower()}."] * (unit_mm != 1)


class _Frontend(UniversalFrontend):
    """ezdxf resolves blocks, layers, colours, line types, hatches and dimensions."""

    def __init__(self, document: Document, backend: "_Backend") -> None:
        options = config.Configuration(
            image_policy=config.ImagePolicy.IGNORE,  # it would open the picture's file
            min_dash_length=0.1 / backend.unit_mm,
            max_flattening_distance=0.005 / backend.unit_mm,
            min_hatch_line_distance=1e-4 / backend.unit_mm,
            hatching_timeout=float("inf"),  # it would leave the hatch half done
            pdmode=0,
        )
        context = RenderContext(document, export_mode=True)
        super().__init__(context, _Pipeline(backend, document), options)
        self.left_out: Counter[str] = Counter()
        self.hidden_layers: dict[str, None] = {}

    def override_properties(self, entity: Any, properties: Any) -> None:
        if properties.color[:7] == WHITE and entity.dxftype() not in ("HATCH", "MPOLYGON"):
            properties.color = BLACK  # it was chosen on a black screen

    def skip_entity(self, entity: Any, msg: str) -> None:
        if msg != "invisible":
            self.left_out[entity.dxftype()] += 1
        elif not entity.dxf.get("invisible") and entity.dxf.layer.lower() != "defpoints":
            layer = self.ctx.layers.get(entity.dxf.layer.lower())
            if layer and not layer.is_visible:
                self.hidden_layers[entity.dxf.layer] = None

    def draw_entity(self, entity: Any, properties: Any) -> None:
        kind = entity.dxftype()
        if kind == "INSERT" and (entity.block() is None or entity.block().block.is_xref):
            self.left_out["reference to another file"] += 1
        elif kind in _NOT_DRAWN:
            self.left_out[kind] += 1
        else:
            super().draw_entity(entity, properties)

    def draw_hatch_pattern(self, polygon: Any, paths: list[Path], properties: Any) -> None:
        size = BoundingBox(point for path in paths for point in path.control_vertices()).size
        for line in polygon.pattern.lines if polygon.pattern else ():
            spacing = abs(line.offset.det(Vec2.from_deg_angle(line.angle)))
            period = sum(map(abs, line.dash_length_items))
            dashes = size.x * size.y / period if period else 0
            if spacing and max(size.magnitude, dashes) > spacing * limits.MAX_HATCH_LINES:
                raise limits.too_much(f"{limits.MAX_HATCH_LINES:,} lines in one hatch")
        super().draw_hatch_pattern(polygon, paths, properties)

    def draw_curve_entity(self, entity: Any, properties: Any) -> None:
        if entity.dxftype() != "SPLINE":
            path = make_path(entity, segments=_CUBICS_PER_CIRCLE)
        elif (spline := entity.construction_tool()).degree == 3 and (
            spline.is_clamped and not spline.is_rational
        ):
            path = make_path(entity)
        else:
            size = max(point.distance(spline.control_points[0]) for point in spline.control_points)
            path = from_vertices(spline.flattening(_SPLINE_SHARE * size or 1))
        self.pipeline.draw_path(path, properties)

    def draw_polyline_entity(self, entity: Any, properties: Any) -> None:
        """A wide polyline is one line along its middle."""
        if entity.dxftype() == "POLYLINE":
            if entity.is_polygon_mesh or entity.is_poly_face_mesh:
                super().draw_polyline_entity(entity, properties)
                return
            # A smoothed polyline also keeps the frame that it was fitted to.
            frame = ezdxf.const.VTX_SPLINE_FRAME_CONTROL_POINT
            fitted = [vertex for vertex in entity.vertices if not vertex.dxf.flags & frame]
            entity.vertices[:] = fitted or entity.vertices
        if len(path := make_path(entity, segments=_CUBICS_PER_CIRCLE)):
            self.pipeline.draw_path(path, properties)


class _Pipeline(RenderPipeline2d):
    """Text in one of CAD's stroke fonts is lettered in single strokes here too."""

    def __init__(self, backend: "_Backend", document: Document) -> None:
        super().__init__(backend)
        self._styles = document.styles
        self._has_outlines = False

    def enter_entity(self, entity: Any, properties: Any) -> None:
        super().enter_entity(entity, properties)
        if entity.dxf.is_supported("style") and entity.dxf.style in self._styles:
            style: Any = self._styles.get(entity.dxf.style)
            font = style.dxf.font.lower()
            self._has_outlines = (
                font.endswith(("ttf", "ttc", "otf")) or style.has_extended_font_data
            )

    def draw_text(
        self, text: str, transform: Any, properties: Any, cap_height: float, dxftype: str = "TEXT"
    ) -> None:
        strokes, width, missing = letter_line(text.rstrip())
        if self._has_outlines or missing or not width:
            super().draw_text(text, transform, properties, cap_height, dxftype)
            return
        # The line was aligned by its width in the installed font that stands in.
        face = properties.font or self.default_font_face
        x_scale = self.text_engine.get_text_line_width(text.rstrip(), face, cap_height) / width
        properties.linetype_pattern = ()
        for stroke in strokes:
            points = (Vec3(p.real * x_scale, p.imag * cap_height / CAP_HEIGHT) for p in stroke)
            self.draw_path(from_vertices(transform.transform_vertices(points)), properties)


class _Backend(Backend):
    def __init__(self, unit_mm: float) -> None:
        super().__init__()
        self.canvas, self.unit_mm = Canvas(), unit_mm
        self._groups: dict[str, int] = {}

    def draw_point(self, pos: Any, properties: Any) -> None:
        self.draw_line(pos, pos, properties)

    def draw_line(self, start: Any, end: Any, properties: Any) -> None:
        self.draw_solid_lines([(start, end)], properties)

    def draw_solid_lines(self, lines: Iterable[tuple[Any, Any]], properties: Any) -> None:
        for start, end in lines:
            self.canvas.move_to(start.x, start.y)
            self.canvas.line_to(end.x, end.y)
        self._paint(properties, is_filled=False)

    def draw_path(self, path: Any, properties: Any) -> None:
        self._trace(path.to_path())
        self._paint(properties, is_filled=False)

    def draw_filled_paths(self, paths: Iterable[Any], properties: Any) -> None:
        for path in paths:
            self._trace(path.to_path())
        self._paint(properties, is_filled=True)

    def draw_filled_polygon(self, points: Any, properties: Any) -> None:
        self._trace(from_vertices(points.vertices(), close=True))
        self._paint(properties, is_filled=True)

    def _ignore(self, *_: object) -> None:
        pass

    set_background = draw_image = clear = _ignore  # type: ignore[assignment]

    def _trace(self, path: Path) -> None:
        canvas, at = self.canvas, path.start
        if len(path):
            canvas.move_to(at.x, at.y)
        step: Any
        for step in path:
            end = step.end
            if step.type == Command.MOVE_TO:
                canvas.move_to(end.x, end.y)
            elif step.type == Command.LINE_TO:
                canvas.line_to(end.x, end.y)
            else:
                if step.type == Command.CURVE3_TO:
                    first, second = at.lerp(step.ctrl, 2 / 3), end.lerp(step.ctrl, 2 / 3)
                else:
                    first, second = step.ctrl1, step.ctrl2
                canvas.cubic_to(first.x, first.y, second.x, second.y, end.x, end.y)
            at = end

    def _paint(self, properties: Any, is_filled: bool) -> None:
        if len(self.canvas) > limits.MAX_POINTS:
            raise limits.too_much(f"{limits.MAX_POINTS:,} points")
        if properties.layer not in self._groups:
            self._groups[properties.layer] = self.canvas.group(properties.layer)
        paint = Paint(properties.color[:7], int(properties.color[7:] or "ff", 16) / 255)
        style = Style(fill=paint, even_odd=True) if is_filled else Style(stroke=paint, cap="round")
        to_mm = (self.unit_mm, 0, 0, self.unit_mm, 0, 0)
        self.canvas.paint(style, to_mm, group=self._groups[properties.layer])
