// A launch: its verdict, advice, code, stalls, tape and occupancy.

/* global accessPicture, byId, clamp, codeView, data, describeFinding, facts, figures, groupBy, html, issueTape,
   laneStrip, occupancyCurve, percent, pipelineSection, plural, prose, range, rough, show, sourceLines, stallBars, sum,
   throughputSection, whole */
/* exported duration, showLaunch */

const MOST_WAITS = 8;

const stallCycles = (item) => sum(Object.values(item.estimates.stalls || {}));
const awaitedBy = (insn) => (insn.estimates.awaited ? [insn.estimates.awaited.address] : []);

function duration(ns) {
  const unit = clamp(Math.floor(Math.log10(ns / 0.9995) / 3), 0, 3);
  return `${rough(ns / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** Counts that are not zero, each beside its ideal. */
function countFacts(item) {
  const { counts } = item;
  return facts(Object.keys(data.glossary.nsight).filter((name) => counts[name] && !name.endsWith("_ideal"))
    .map((name) => {
      const ideal = counts[`${name}_ideal`];
      return [html("span", { title: data.glossary.nsight[name] }, name.replace(/_/g, " ")), [
        html("b", { "data-figure": name }, whole(counts[name])), item.made_up.includes(name) && " *",
        ideal < counts[name] && [" ", html("span.bad", {}, `(ideal ${whole(ideal)})`)]]];
    }));
}

/** The chosen instruction's lanes, and those of the line's costliest access to each other space. */
function laneExamples(line, chosen) {
  const excess = (insn) => insn.lanes.cost - insn.lanes.ideal;
  const spaceOf = (insn) => insn.lanes && insn.lanes.space;
  const listed = [chosen, ...line.instructions.filter(spaceOf).sort((a, b) => excess(b) - excess(a))];
  return [...groupBy(listed, spaceOf).values()].map(([insn]) => insn).map((insn) => [
    html("p", {}, html("code", {}, insn.text)),
    !insn.lanes ? html("p.quiet", {}, "The blocks that give the examples did not run this instruction.") : [
      insn.lanes.space !== "constant" && laneStrip(insn.lanes.active),
      html("p.quiet", {}, `Active lanes of warp ${insn.lanes.warp} in block ${whole(insn.lanes.block)}, ` +
        `${insn.lanes.space ? "at its costliest access" : "when it had the fewest"}.`),
      !!insn.lanes.space && accessPicture(insn.lanes)]]);
}

function waitList(instructions, total, code) {
  const waited = ({ estimates: { stalls } }) =>
    sum(["long_scoreboard", "short_scoreboard", "lg_throttle"].map((reason) => stalls[reason] || 0));
  const ends = (insn) => [insn, insn.estimates.awaited];
  const alike = groupBy(instructions.filter((insn) => insn.estimates.awaited).sort((a, b) => waited(b) - waited(a)),
    (insn) => ends(insn).map((end) => code.name(end.address)).join());
  const waits = [...alike.values()].map((list) => ({ share: sum(list.map(waited)) / total, ends: ends(list[0]) }))
    .filter((wait) => wait.share >= 0.001).sort((a, b) => b.share - a.share).slice(0, MOST_WAITS);
  return waits.length > 0 && [html("h3", {}, "The longest waits, and what they are for"),
    html("div.waits", {}, facts(waits.map((wait) => [percent(wait.share), code.arrow(wait.ends)])))];
}

function profileCode(launch) {
  const timed = !!launch.estimates.card;
  const amount = timed ? stallCycles : (item) => item.counts.warp_instructions || 0;
  const total = amount(launch);
  return codeView(launch.lines, {
    title: launch.machine_code ? "Machine code that ran" : "SPIR-V that ran",
    caption: timed ? "The margin is the estimated share of warps' time. Arrows go from a wait to its load."
      : "The margin is the share of warp instructions.",
    nothing: "Nothing ran for this line.",
    weigh: (item) => ({ heat: amount(item),
      margin: amount(item) >= total / 1000 ? percent(amount(item) / total) : "" }),
    awaits: awaitedBy,
    describe: (line, insn, code) => html("div.pair", {},
      html("div", {}, html("h3", {}, "Lanes"), laneExamples(line, insn)),
      html("div", {}, html("h3", {}, "Counted"), countFacts(line), timed && [
        html("h3", {}, "Estimated share of warps' time"), stallBars(line.estimates.stalls, total, false),
        waitList(line.instructions, total, code)])),
  });
}

function verdictSection(launch) {
  const { estimates: e, counts, verdict } = launch;
  const limits = range(verdict.length / 2).map((i) => [verdict[2 * i], prose(verdict[2 * i + 1])]);
  const lanes = counts.thread_instructions / Math.max(counts.warp_instructions, 1);
  return html("section", { id: "verdict" }, html("h2", {}, "Verdict"),
    figures(e.card && ["duration", duration(e.duration_ns), "estimated time"],
      e.card && ["cycles", rough(e.cycles), "estimated cycles"],
      e.card && ["utilisation", percent(e.issue_utilisation), "of issue slots used, estimated"],
      ["lanes", `${lanes.toFixed(1)} of ${launch.wave}`, "lanes active, counted"]),
    !!launch.against_capture && html("p", {}, "Results: ", prose(launch.against_capture), "."),
    e.card ? facts([...limits, ["range", e.duration_ns_range.map(duration).join(" to ")], ["accuracy", e.accuracy]])
      : html("p", {}, "This run has counts only, so there is no time and no advice."),
    launch.made_up.length > 0 && html("p.quiet", {}, "Some of the data was made up. " +
      `Counts marked * depend on it${e.card ? ", and so do the estimates" : ""}.`));
}

function adviceSection(launch, code) {
  const item = (advice) => html("li.advice", {},
    advice.worthwhile
      ? html("b.good", {}, html("span", { "data-figure": "gain" }, percent(Math.min(advice.gain, 0.99))),
        html("small", {}, "less time, at most"))
      : html("span.quiet", {}, "next to no gain alone"),
    html("div", {}, html("p", {}, prose(advice.message.replace(/^./, (first) => first.toUpperCase()))),
      advice.file !== null && code.link(advice),
      !!sourceLines(advice.file)[advice.line - 1] &&
        html("pre", {}, sourceLines(advice.file)[advice.line - 1].trim())));
  return html("section", { id: "advice" }, html("h2", {}, "What to change"),
    launch.advice.length ? html("ol.items", {}, launch.advice.map(item))
      : html("p", {}, "There is no advice for this run."),
    launch.advice.length > 1 && launch.estimates.gain_together > launch.advice[0].gain &&
      html("p.quiet", {}, "Removing every hazard that the counts show saves at most " +
      `${percent(Math.min(launch.estimates.gain_together, 0.99))}.`));
}

function timingSections(launch, code) {
  const e = launch.estimates, total = stallCycles(launch);
  return [
    !!e.pipeline && pipelineSection(e.pipeline),
    throughputSection(e),
    html("section", { id: "stalls" }, html("h2", {}, "Where warps' time goes, estimated"),
      html("div.pair", {}, html("div", {}, stallBars(e.stalls, total, true)),
        html("div", {}, waitList(launch.lines.flatMap((line) => line.instructions), total, code)))),
    e.tape.length > 0 && html("section", { id: "tape" }, html("h2", {}, "Issue tape of one scheduler, estimated"),
      issueTape(e.tape, { span: 512, describe: code.name, pick: (address) => code.goTo({ address }) })),
    !!e.sweep && html("section", { id: "occupancy" }, html("h2", {}, "Issue slots used by occupancy, estimated"),
      html("p.quiet", {}, "Past the ringed point, more warps buy next to nothing."), occupancyCurve(e))];
}

/** What the checks found in the launch's kernel, and how much of the launch they saw. */
function findingsSection(launch, found, code) {
  const { blocks, partial } = launch.checked;
  return blocks > 0 && html("section", { id: "findings" }, html("h2", {}, "Races, undefined values and warp masks"),
    html("p.quiet", {}, `${found.length ? plural(found.length, "finding") : "No findings"} in ${whole(blocks)} of ` +
      `${plural(launch.blocks, "block")}${partial ? `, ${whole(partial)} of those checked only in part` : ""}.`),
    found.length > 0 && html("ol.items", {}, found.map((finding) =>
      html("li", {}, describeFinding(finding, code), finding.line > 0 && code.link(finding)))));
}

function showLaunch(launch) {
  const e = launch.estimates, code = profileCode(launch), shape = (axes) => axes.join("×");
  show(byId("title"), launch.kernel);
  show(byId("subtitle"), [launch.file, `grid ${shape(launch.grid)}`, `block ${shape(launch.block)}`,
    e.card ? `${e.card_title} at ${whole(e.clock_mhz)} MHz` : launch.target].join(" · "));
  const found = data.causes.flatMap((cause) => cause.findings).map((i) => data.findings[i])
    .filter((finding) => finding.entry_points.includes(launch.kernel));
  const checks = findingsSection(launch, found, code);
  show(byId("main"), found.length > 0 && checks, verdictSection(launch), !!e.card && adviceSection(launch, code),
    code.node, !!e.card && timingSections(launch, code), !found.length && checks,
    html("section", { id: "counts" }, html("h2", {}, "Counted"),
      html("p.quiet", {}, launch.sampled
        ? `Of a sample: ${whole(launch.blocks_run)} of the launch's ${plural(launch.blocks, "block")}.`
        : `Of the whole launch, ${plural(launch.blocks, "block")}.`),
      countFacts(launch), launch.assumptions.length > 0 && [html("h3", {}, "Assumed"),
        html("ul", {}, launch.assumptions.map((text) => html("li", {}, prose(text))))]));
  const weight = (line) => stallCycles(line) || (e.card ? 0 : line.counts.warp_instructions);
  code.select(launch.advice.find((advice) => advice.worthwhile && advice.file !== null) ||
    launch.lines.reduce((a, b) => (weight(b) > weight(a) ? b : a), launch.lines[0] || {}));
}
