// Paths that take turns, and the three hazards beside a CPU's.

/* global bar, byId, choice, colour, data, figures, html, issueTape, laneStrip, most, percent, plural,
   range, rough, show */
/* exported busyCycles, dictionaryDemo, divergenceDemo, runTape, timesAsLong */

const TURN_MS = 600, CYCLE_MS = 350;

const laneUse = (run) => run.counts.thread_instructions / run.counts.warp_instructions / run.wave;
const busyCycles = (run) => run.estimates.cycles - run.estimates.launch_cycles;
const timesAsLong = (run, base) => `${(busyCycles(run) / busyCycles(base)).toFixed(1)}×`;

/** A run's tape from its first instruction with this mnemonic, which leaves out its start-up. */
function marksFrom(run, mnemonic) {
  const wanted = new Set(run.code.filter((insn) => insn.mnemonic === mnemonic).map((insn) => insn.address));
  return run.estimates.tape.slice(Math.max(run.estimates.tape.findIndex((mark) => wanted.has(mark.address)), 0));
}

function runTape(run, span, mnemonic) {
  const texts = new Map(run.code.map((insn) => [insn.address, insn.text]));
  return issueTape(marksFrom(run, mnemonic), { span, describe: (address) => texts.get(address) });
}

function divergenceDemo() {
  const state = { ways: 4, together: 1 }, view = html("div");
  let timer = null;

  /** `taken` is how many paths have had their turn, or 0 before Serialise. */
  function draw(taken) {
    clearTimeout(timer);
    const key = `${state.ways}/${Math.log2(state.together)}`, run = data.runs[`paths/${key}`];
    const groups = data.runs[`first-warp/${key}`].code.filter((insn) => !insn.lanes.space)
      .map((insn) => insn.lanes.active).sort().reverse();
    const path = (lane) => groups.findIndex((group) => group[lane] === "1");
    const strip = (active) => laneStrip(active, (lane) => "ABCDEFGH"[path(lane)], path);
    const done = taken === groups.length;
    const turns = groups.map((group, i) => html(i < taken ? "div" : "div.waiting", {}, strip(group)));
    // Until the last turn, the bar is that of the turns so far, in each of which one group works.
    const useful = done ? laneUse(run) : 1 / Math.max(taken, 1);
    show(view, html("p.quiet", {}, taken ? `The first warp takes ${plural(groups.length, "turn")}, one a row:`
      : "The first warp's lanes, by path:"),
    html("div.turns", {}, taken ? turns : strip("1".repeat(run.wave))),
    taken > 0 && bar("useful work", useful),
    figures(["active", (laneUse(run) * run.wave).toFixed(1), "lanes active, on average"],
      ["cycles", rough(busyCycles(run)), "estimated cycles"],
      ["slowdown", timesAsLong(run, data.runs["paths/1/0"]), "the time of one path"]),
    state.ways > 1 && groups.length === 1 &&
      html("p.good", {}, "Each warp now takes one path, so no lane waits for another."));
    if (taken && !done) timer = setTimeout(draw, TURN_MS, taken + 1);
  }

  show(byId("paths"), html("div.controls", {},
    choice("Ways", state, "ways", [1, 2, 4, 8], () => draw(0)),
    choice("Neighbours that agree", state, "together", [1, 2, 4, 8, 16, 32], () => draw(0)),
    html("button", { click: () => draw(1) }, "Serialise")), view);
  draw(0);
}

// A CPU's stages by cycle: fetch, decode, execute, memory, write back; - is a stall and x a flush.
const HAZARDS = {
  Control: {
    cpu: [["branch", "FDEMW"], ["guess", " FDx"], ["guess", "  Fx"], ["target", "   FDEMW"]],
    onCpu: "The CPU guesses the branch, and throws work away when it is wrong.",
    onGpu: "The SM does not guess. When lanes disagree, it runs both sides in turn.",
    run: "turns", from: "FFMA", span: 256,
    cost: () => [timesAsLong(data.runs["paths/2/0"], data.runs["paths/1/0"]), "the time, with two paths in a warp"],
  },
  Data: {
    cpu: [["load", "FDEMW"], ["use", " FD-EMW"], ["next", "  F-DEMW"], ["next", "    FDEMW"]],
    onCpu: "The CPU stalls until the load is back, unless it can run later instructions first.",
    onGpu: "The warp waits on its scoreboard. With no other warp ready, the scheduler issues nothing.",
    run: "load-then-use/1", from: "LDG", span: 1024,
    cost: () => [percent(1 - data.runs["load-then-use/1"].estimates.issue_utilisation),
      "of issue slots are empty, with one warp"],
  },
  Structural: {
    cpu: [["load", "FDEMW"], ["add", " FDEMW"], ["add", "  FDEMW"], ["add", "   -FDEMW"]],
    onCpu: "With one port to memory, a fetch waits while a load uses it.",
    onGpu: "Lanes that want one bank of shared memory queue for it, and warps queue behind them.",
    run: "shared/32", from: "LDS", span: 512,
    cost: () => [timesAsLong(data.runs["shared/32"], data.runs["shared/1"]), "the time, with all lanes in one bank"],
  },
};

function pipeline(rows, now) {
  const cycles = most(rows.map(([, stages]) => stages.length));
  const cell = (stage = " ", cycle) => (stage === " " ? html("span")
    : html(`i${"-x".includes(stage) ? ".stalled" : ""}${cycle > now % (cycles + 2) ? ".later" : ""}`,
      { style: colour("FDEMW".indexOf(stage)) }, stage));
  return html("div.pipeline", { style: `--cycles: ${cycles}`, role: "img", "aria-label": "A CPU's pipeline" },
    rows.map(([name, stages]) => [html("span", {}, name), range(cycles).map((i) => cell(stages[i], i))]));
}

function dictionaryDemo() {
  const moves = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const state = { hazard: "Control", motion: moves ? "Play" : "Pause" };
  const view = html("div"), cpu = html("div"), warp = html("div");
  let now = 0, tape = null, visible = false;

  function step() {
    const hazard = HAZARDS[state.hazard], run = data.runs[hazard.run], marks = marksFrom(run, hazard.from);
    const length = marks[marks.length - 1].cycle - marks[0].cycle;
    const cycle = marks[0].cycle + (((now * hazard.span) / 32) % length);
    const mark = marks.filter((m) => m.cycle <= cycle).pop(), next = marks[marks.indexOf(mark) + 1];
    const insn = run.code.find((i) => i.address === mark.address), stalled = cycle - mark.cycle > 16;
    show(cpu, pipeline(hazard.cpu, now));
    show(warp, laneStrip(stalled ? "0".repeat(run.wave) : insn.lanes.active),
      html("pre", { "data-figure": "now" }, `cycle ${cycle}: ${stalled ? next.hollow : insn.text}`));
    tape.follow(cycle);
    now++;
  }

  function draw() {
    const hazard = HAZARDS[state.hazard];
    tape = runTape(data.runs[hazard.run], hazard.span, hazard.from);
    show(view, html("h3", {}, "On a CPU"), html("p", {}, hazard.onCpu), cpu,
      html("p.quiet", {}, "A schematic of five stages: Fetch, Decode, Execute, Memory and Write back. " +
        "A dash is a stall, and an x is work thrown away."),
      html("div.cost", {}, figures(["cost", ...hazard.cost()])),
      html("h3", {}, "On an SM"), html("p", {}, hazard.onGpu), warp, tape);
    now = 8;
    step();
  }

  show(byId("hazards"), html("div.controls", {}, choice("Hazard", state, "hazard", Object.keys(HAZARDS), draw),
    choice("Motion", state, "motion", ["Play", "Pause"], () => {}), html("button", { click: step }, "Step")), view);
  draw();
  new IntersectionObserver((seen) => (visible = seen.pop().isIntersecting)).observe(view);
  setInterval(() => visible && state.motion === "Play" && step(), CYCLE_MS);
}
