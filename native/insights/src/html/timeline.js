// The timeline: a lane for each job, drawn on a canvas so that any number of bars stays quick.

const time = (seconds) => (seconds < 1 ? `${(seconds * 1e3).toFixed(1)} ms` : `${seconds.toFixed(2)} s`);
const percent = (share) => `${Math.round(share * 100)}%`;
const megabytes = (bytes) => `${count(Math.ceil(bytes / 2 ** 20))} MB`;
/** @param {Definition} fn */
const qualified = (fn) => `${fn.package}.${fn.name}`;
/** @param {Step} node */
const spanOf = (node) => [node.start, node.start + node.seconds];

const KIND_COLOURS = ["#a9c5ee", "#cdb8ea", "#a6dbc3", "#f0d49a", "#cfdc9c", "#b5dde6"];
const FUNCTION_COLOURS = ["#2f5fa8", "#4f83d1"];
// Red is for failure alone.
const [CRITICAL_COLOUR, FAILED_COLOUR, IDLE_COLOUR] = ["#1d2430", "#d12f2f", "#c9ced6"];
const [GUTTER, AXIS, IDLE_HEIGHT] = [52, 22, 20];

const kindColours = new Map(data.kinds.map(({ kind }, place) => [kind, KIND_COLOURS[place % KIND_COLOURS.length]]));

/** @param {Step} node */
function describeNode(node) {
  const lines = [node.name, [time(node.seconds), node.state, node.memory && megabytes(node.memory)].filter(Boolean).join(", ")];
  if (node.batch > 1) lines.push(`its share, by size, of a batch of ${node.batch}`);
  if (node.function_share !== null) lines.push(`functions ${percent(node.function_share)}, the rest ${percent(1 - node.function_share)}`);
  return [...lines, node.reason].filter(Boolean).join("\n");
}

/** @param {ProfiledFunction} fn */
function describeFunction(fn) {
  return `${qualified(fn)}  ${fn.source}\n${time(fn.seconds)} in all, ${percent(fn.share)} of ${fn.unit}\n` +
    `${count(fn.size)} instructions, ${count(fn.inlined)} more by inlining`;
}

function showTip(text, x, y) {
  const tip = Object.assign(byId("tip"), { textContent: text, hidden: false });
  // Its width is measured at the left edge, where nothing squeezes it.
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${y + 16}px`;
}

/**
 * A span of seconds, at a height in pixels. An `inner` one may be too thin to be drawn.
 * @typedef {{ from: number, to: number, top: number, height: number, colour: string, label: string, ink: string,
 *   describe: () => string, critical?: boolean, inner?: boolean }} Bar
 */

class Timeline {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} onSelect
   */
  constructor(canvas, onSelect) {
    this.canvas = canvas;
    this.onSelect = onSelect;
    /** @type {number[] | null} */
    this.selection = null;
    const ran = data.nodes.filter((node) => node.start !== null);
    this.byStart = ran.toSorted((a, b) => a.start - b.start);
    this.lanes = [...new Set(ran.map((node) => node.lane))].sort((a, b) => a - b);
    this.laneHeight = Math.max(14, Math.min(64, Math.floor(420 / this.lanes.length)));
    this.height = AXIS + this.lanes.length * this.laneHeight + IDLE_HEIGHT;
    this.whole = [0, Math.max(data.seconds, greatest(ran, (node) => node.start + node.seconds), 1e-6)];
    this.view = this.whole;
    /** @type {Bar[]} */
    this.bars = [...this.nodeBars(ran), ...this.functionBars(), ...this.idleBars()];
    canvas.style.height = `${this.height}px`;
    canvas.onpointerdown = (event) => (this.anchor = event.button === 0 ? event.clientX : undefined);
    canvas.onpointercancel = () => this.show(this.view, null);
    canvas.onkeydown = (event) => this.press(event);
    canvas.onblur = canvas.onpointerleave = () => (byId("tip").hidden = true);
    addEventListener("pointermove", (event) => this.move(event));
    addEventListener("pointerup", (event) => this.release(event));
    addEventListener("resize", () => this.draw());
    this.draw();
  }

  top(node) {
    return AXIS + this.lanes.indexOf(node.lane) * this.laneHeight;
  }

  /** @param {Step[]} ran */
  nodeBars(ran) {
    return ran.map((node) => ({
      from: node.start, to: node.start + node.seconds, top: this.top(node), height: this.laneHeight - 3,
      colour: node.state === "failed" ? FAILED_COLOUR : kindColours.get(node.kind),
      label: node.name, ink: node.state === "failed" ? "white" : "#1d2430", critical: critical.has(node), describe: () => describeNode(node),
    }));
  }

  functionBars() {
    const inset = Math.floor(this.laneHeight * 0.42);
    return data.functions.flatMap((fn, place) => fn.spans.map(([from, to]) => ({
      from, to, top: this.top(data.nodes[fn.node]) + inset, height: this.laneHeight - inset - 6, inner: true,
      colour: FUNCTION_COLOURS[place % 2], label: qualified(fn), ink: "white", describe: () => describeFunction(fn),
    })));
  }

  idleBars() {
    return data.idle.flatMap((idle) => idle.spans.map(([from, to, cores]) => ({
      from, to, top: this.height - IDLE_HEIGHT, height: IDLE_HEIGHT - 2, inner: true, colour: IDLE_COLOUR,
      label: `${cores} idle: ${idle.cause}`, ink: "#1d2430", describe: () => `${counted(cores, "core")} idle: ${idle.explanation}`,
    })));
  }

  x(seconds) {
    const [from, to] = this.view;
    return GUTTER + Math.min(1, Math.max(0, (seconds - from) / (to - from))) * (this.width - GUTTER);
  }

  secondsAt(clientX) {
    const [from, to] = this.view;
    const share = (clientX - this.canvas.getBoundingClientRect().left - GUTTER) / (this.width - GUTTER);
    return from + Math.min(1, Math.max(0, share)) * (to - from);
  }

  draw() {
    this.width = this.canvas.clientWidth;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.drawAxes(pen);
    const visible = this.bars.filter((bar) => bar.to >= this.view[0] && bar.from <= this.view[1]);
    visible.forEach((bar) => this.drawBar(pen, bar));
    Object.assign(pen, { strokeStyle: CRITICAL_COLOUR, lineWidth: 2 });
    for (const bar of visible.filter((bar) => bar.critical)) {
      pen.strokeRect(this.x(bar.from), bar.top, Math.max(1, this.x(bar.to) - this.x(bar.from) - 1), bar.height);
    }
    // A failure shows, however short it was.
    pen.fillStyle = FAILED_COLOUR;
    for (const bar of visible.filter((bar) => bar.colour === FAILED_COLOUR)) {
      pen.fillRect(Math.min(this.x(bar.from), this.width - 4), bar.top, 4, bar.height);
    }
    if (this.selection) {
      const [left, right] = this.selection.map((seconds) => this.x(seconds));
      pen.fillStyle = "#ffffffb0";
      pen.fillRect(GUTTER, AXIS - 2, left - GUTTER, this.height);
      pen.fillRect(right, AXIS - 2, this.width - right, this.height);
    }
  }

  drawAxes(pen) {
    const [from, to] = this.view;
    const decade = 10 ** Math.floor(Math.log10((to - from) / 6));
    const step = [1, 2, 5, 10].map((times) => times * decade).find((step) => (to - from) / step <= 12);
    const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
      pen.fillStyle = "#e6e9ef";
      pen.fillRect(this.x(tick * step), 4, 1, this.height);
      pen.fillStyle = "#667085";
      pen.fillText(`${(tick * step).toFixed(digits)} s`, this.x(tick * step) + 4, 10);
    }
    this.lanes.forEach((lane, row) => pen.fillText(`job ${lane}`, 0, AXIS + (row + 0.5) * this.laneHeight));
    pen.fillText("idle", 0, this.height - IDLE_HEIGHT / 2);
  }

  drawBar(pen, bar) {
    const left = this.x(bar.from);
    const width = this.x(bar.to) - left;
    pen.fillStyle = bar.colour;
    pen.fillRect(left, bar.top, width > 3 ? width - 1 : Math.max(width, bar.inner ? 0 : 0.5), bar.height);
    if (width < 44 || bar.height < 11) return;
    pen.save();
    pen.beginPath();
    pen.rect(left, bar.top, width - 4, bar.height);
    pen.clip();
    pen.fillStyle = bar.ink;
    pen.fillText(bar.label, left + 5, bar.top + Math.min(bar.height / 2, 13));
    pen.restore();
  }

  dragged(event) {
    if (Math.abs(event.clientX - this.anchor) < 3) return null;
    const span = [this.anchor, event.clientX].map((x) => this.secondsAt(x)).sort((a, b) => a - b);
    return span[1] - span[0] > 1e-6 ? span : null;
  }

  move(event) {
    const bar = this.anchor === undefined && event.target === this.canvas && this.barAt(event);
    byId("tip").hidden = true;
    if (bar) {
      showTip(bar.describe(), event.clientX, event.clientY);
    } else if (this.anchor !== undefined) {
      this.selection = this.dragged(event);
      this.draw();
    }
  }

  // The innermost bar under the pointer, or within a pixel of it.
  barAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const within = (slack) => {
      const [from, to] = [-slack, slack].map((offset) => this.secondsAt(event.clientX + offset));
      return this.bars.findLast((bar) => bar.top <= y && y <= bar.top + bar.height && bar.from <= to && from <= bar.to);
    };
    return within(0) ?? within(1);
  }

  release(event) {
    if (this.anchor === undefined) return;
    this.show(this.view, this.dragged(event));
  }

  // The arrow keys step through the nodes in the order in which they started.
  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter") this.zoom();
    if (!step || !this.byStart.length || event.altKey) return;
    event.preventDefault();
    const place = this.byStart.indexOf(this.selectedNode);
    const node = this.byStart.at(place < 0 ? Math.min(step, 0) : (place + step) % this.byStart.length);
    this.selectNode(node);
    const box = this.canvas.getBoundingClientRect();
    showTip(describeNode(node), box.left + this.x(node.start), box.top + this.top(node) + this.laneHeight - 16);
  }

  /** @param {Step} node */
  selectNode(node) {
    const [from, to] = spanOf(node);
    const inView = this.view[0] <= from && to <= this.view[1];
    this.show(inView ? this.view : this.whole, [from, Math.max(to, from + 1e-6)]);
    this.selectedNode = node;
  }

  // What the timeline shows undimmed, or null if that is the whole build.
  span() {
    const span = this.selection ?? this.view;
    return span[0] <= this.whole[0] && span[1] >= this.whole[1] ? null : span;
  }

  zoom() {
    if (this.selection) this.show(this.selection, null);
  }

  // Clears the selection or, if there is none, the zoom.
  back() {
    this.show(this.selection ? this.view : this.whole, null);
  }

  show(view, selection) {
    this.anchor = this.selectedNode = undefined;
    byId("tip").hidden = true;
    this.view = view;
    this.selection = selection;
    this.draw();
    this.onSelect();
  }
}
