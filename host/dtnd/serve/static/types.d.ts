// What the server publishes (serve/*.py), and the page's own shapes.

import type { Child } from "./dom.js";
import type { Scene } from "./stage/stage.js";

export type { Scene };
export type Children = Child[];
export type Point = [number, number];
/** Left, bottom, right and top, in millimetres from home. */
export type Box = [number, number, number, number];

export interface Cure {
  label: string;
  action: string;
  arguments?: object;
}

export interface Problem {
  message: string;
  cures?: Cure[];
  item?: string | null;
}

export interface Placement {
  at: Point;
  scale: number;
  rotate: number;
}

export interface Shading {
  style: string;
  crop: number[] | null;
  brightness: number;
  contrast: number;
  darkest: number;
  angle: number | null;
  time_s: number | null;
  pens: string[];
}

export interface Item {
  id: string;
  name: string;
  text: string | null;
  font: string;
  at: Point | null;
  scale: number | null;
  rotate: number;
  render: "shaded" | "outline" | "wireframe";
  stroke_widths: boolean;
  no_crop: boolean;
  skip: string[];
  colour: string | null;
  page: number;
  shading: Shading;
}

export interface JobChoices {
  one_pen: boolean;
  pen_map: Record<string, string>;
  pen_order: string[];
  keep_order: boolean;
  pause_every: number | null;
  draw_speed: number | null;
}

export interface ItemInk {
  key: string;
  kind: "photo" | "shapes" | "lines";
  made: Placement;
  frame: Box;
  box: Box;
  colours: string[];
  layers: string[];
  is_shaded: boolean;
  is_cropped: boolean;
  paper: string;
}

export interface Pass {
  colour: string;
  name: string;
  start_s: number;
  duration_s: number;
}

export interface Job {
  key: string;
  name: string;
  parts: number[];
  box: Box;
  sheet: Box | null;
  paper: string;
  duration_s: number;
  drawn_mm: number;
  pens: Pass[];
}

export interface Status {
  port: string;
  state: string;
  outcome: string;
  message: string;
  homed: boolean;
  supply: boolean;
  switches: number;
  is_busy: boolean;
  has_job: boolean;
  has_failed: boolean;
  waits_for_pen: boolean;
  next_pen: string;
  path_crc: number;
  progress: number;
  done_s: number;
  left_s: number;
  place_mm: Point | null;
}

export interface Question {
  number: number;
  text: string;
  choices: string[];
}

export interface Setting {
  label: string;
  description: string;
  unit: string;
  kind: "switch" | "number" | "choice" | "pins" | "text";
  is_optional: boolean;
  choices: [string, string][];
  min: number | null;
  max: number | null;
}

export interface Pattern {
  job: Job;
  sheet: Box;
  distances: { pair: [string, string]; ends: [Point, Point] }[];
  gauge: number[];
}

export interface Fit {
  error_before_mm: number;
  expected_error_mm: number;
  trusted_error_mm: number;
  trusted_area: Record<"left_mm" | "bottom_mm" | "right_mm" | "top_mm", number> | null;
  is_square: boolean;
  is_unchanged: boolean;
  outliers: { from: string; to: string; mm: number; expected_mm: number }[];
}

export interface Calibration {
  pattern: Pattern | null;
  paper: string;
  is_measuring: boolean;
  readings: Record<string, number>;
  backlash_mm: number | null;
  suspects: string[];
  fit: Fit | null;
  saved: Fit | null;
  problem: Problem | null;
  is_working: boolean;
}

export interface State {
  version: number;
  choices: {
    settings: Record<string, Setting>;
    papers: Record<string, Point>;
    styles: Record<string, string>;
    fonts: string[];
    radio_boards: string[];
    most_pens: number;
    upload_bytes: number;
  };
  machine: {
    file: string;
    has_file: boolean;
    problem: Problem | null;
    values: Record<string, any>;
    anchors: Point[];
    safe: Box;
    sheet: Box | null;
    pen_width_mm: number;
    is_calibrated: boolean;
  };
  composition: { items: Item[]; job: JobChoices };
  can_undo: boolean;
  inks: Record<string, { ink: ItemInk | null; problem: Problem | null; stage: string } | undefined>;
  plan: {
    job: Job | null;
    pens: Pass[];
    shading_s: number;
    left_out: string[];
    assumed: string[];
    stage: string;
    share: number;
    problem: Problem | null;
  };
  board: {
    connection: "searching" | "connected" | "absent" | "stranger";
    problem: Problem | null;
    status: Status | null;
    has_job: boolean;
  };
  /** The drawing on the board, and how far it has got. */
  job: Job | null;
  done_s: number;
  task: {
    name: string;
    stage: string;
    share: number;
    is_running: boolean;
    told: string[];
    question: Question | null;
    problem: Problem | null;
    result: any;
  } | null;
  calibration: Calibration;
  jog_problem?: Problem | null;
  virtual?: { speed: number };
  /** The rows of a QR code. */
  phone: string[] | null;
}

export interface Ui {
  connection: "opening" | "open" | "lost" | "refused";
  tab: "compose" | "draw" | "setup";
  step: string;
  selected: string | null;
  /** A placement that the server does not have yet. */
  placing: (Placement & { id: string; isDragged?: boolean }) | null;
  playS: number | null;
  isPlaying: boolean;
  redoS: number | null;
  showing: "next" | "last" | null;
  /** Which distance of the calibration sheet is asked for. */
  pair: number;
  dialog: "stop" | "report" | "phone" | null;
  toast: (Problem & { isError?: boolean }) | null;
  uploading: string | null;
  isDropping: boolean;
}

export interface Screen {
  scene: Scene;
  panel: Child;
  foot?: Child;
}

/** One step of Set up. */
export interface Step {
  summary: string;
  isDone?: boolean;
  body: Child;
  /** When this changes, the step is scrolled into sight again. */
  phase?: string;
  scene?: Scene;
}
