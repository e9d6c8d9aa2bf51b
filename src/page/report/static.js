// The reports of `annotate` and `check`, which run nothing.

/* global byId, codeView, data, facts, figures, groupBy, hex, html, prose, show, whole */
/* exported annotatedEntries, describeFinding, showAnnotation, showFindings */

const CONTROL_HEAT = { "waterfall-loop": 1, "divergent-branch": 1, "possible-branch": 0.5 };
const SEVERITIES = ["hint", "note", "warning", "error"];
const FINDINGS_AT_ONCE = 12;

const controlWords = (control) => control.replace("-", " ").replace("minmax", "min/max");

const lineName = (place) => (place.line ? `line ${place.line}` : place.function || "no line");

function accessWords(access) {
  const spread = access.stride === null ? access.pattern : `${access.stride} bytes from lane to lane`;
  return `${spread}, ${access.path} path${access.count > 1 ? `, ${access.count} instructions` : ""}`;
}

function describeAnnotation(line, insn, code) {
  const waits = line.instructions.flatMap((waiter) => waiter.waits.filter((wait) => wait.address !== null)
    .map((wait) => [waiter, wait]));
  const alike = groupBy(waits, (ends) => ends.map((end) => code.name(end.address)).join());
  return facts([
    ...(line.control ? [["control", html("b", { "data-figure": "control" }, controlWords(line.control))]] : []),
    ...line.memory.map((access) => [`${access.space} ${access.kind}`, accessWords(access)]),
    ...line.notes.map((note) => ["note", prose(note)]),
    ...[...alike.values()].map(([ends]) => ["wait", code.arrow(ends)]),
    ...(insn && insn.expression ? [[hex(insn.address), html("code", {}, insn.expression)]] : []),
    ["instructions", whole(line.instructions.length)]]);
}

function kernelFigures(k) {
  return figures(["instructions", whole(k.instructions), `instructions for ${k.target}`],
    k.registers !== null && ["registers", whole(k.registers), "registers"],
    k.shared_bytes !== null && ["shared", whole(k.shared_bytes), "bytes of shared memory"],
    k.stack_bytes !== null && ["stack", whole(k.stack_bytes), "bytes of scratch"],
    k.occupancy && ["occupancy", `${k.occupancy.warps} of ${k.occupancy.most_warps}`,
      `warps fit${k.threads_assumed ? ", at an assumed block size" : ""}`]);
}

function showAnnotation({ kernel, lines }) {
  const code = codeView(lines, {
    title: lines[0].machine_code ? "Machine code" : "SPIR-V",
    caption: lines[0].machine_code ? "Arrows go from a wait to its load."
      : "These verdicts precede the driver's compiler.",
    nothing: "This line has no code of its own.",
    weigh: (item) => ({ heat: CONTROL_HEAT[item.control] || 0,
      margin: item.control ? controlWords(item.control)
        : (item.memory && item.memory.length ? item.memory[0].kind : "") }),
    awaits: (insn) => insn.waits.map((wait) => wait.address),
    describe: describeAnnotation,
  });
  const controls = groupBy(lines.filter((line) => line.control), (line) => controlWords(line.control));
  show(byId("title"), lines[0].entry_point);
  show(byId("subtitle"), data.summary);
  show(byId("main"), html("section", { id: "verdict" }, html("h2", {}, "Verdict"),
    !!kernel && [kernelFigures(kernel), facts((kernel.loads || []).map((loads) =>
      ["loads", `${loads.scalar} scalar and ${loads.vector} vector${loads.resource ? `: ${loads.resource}` : ""}`]))],
    controls.size ? facts([...controls].map(([words, list]) =>
      [words, list.map((line, i) => [i > 0 && ", ", code.link(line, lineName(line))])]))
      : html("p", {}, "No line has a branch, a select or predication.")), code.node);
  const interest = (line) => (CONTROL_HEAT[line.control] ? 3 : line.control ? 2 : Math.min(line.memory.length, 1));
  code.select(lines.reduce((a, b) => (interest(b) > interest(a) ? b : a)));
}

function findingHeading(finding) {
  return html("p", {}, html(`span.severity.${finding.severity}`, {}, finding.severity), prose(finding.message));
}

function describeFinding(finding, code) {
  return [findingHeading(finding), facts([
    ["rule", html("code", {}, finding.rule)], ["in", finding.entry_points.join(", ")],
    ...finding.evidence.map((step) => ["why", [prose(step.message), step.line > 0 && [" ", code.link(step)]]]),
    ...(finding.calls.length ? [["calls", finding.calls.map((call, i) => [i > 0 && " → ",
      call.in_library ? `${call.file.split("/").pop()}:${call.line}` : code.link(call)])]] : []),
    ...finding.costs.map((text) => ["cost", prose(text)]),
    ...finding.help.map((text) => ["help", prose(text)])])];
}

/** Links to the lines of some findings, file by file. */
function placesOf(findings, code) {
  return [...groupBy(findings, (finding) => finding.file)].map(([file, inFile], k) => [k > 0 && "; ",
    html("span.quiet", {}, `${file}: `),
    [...groupBy(inFile, lineName)].map(([name, [finding]], i) => [i > 0 && ", ", code.link(finding, name)])]);
}

function showFindings() {
  const rank = (finding) => SEVERITIES.indexOf(finding.severity) + 1;
  const causes = data.causes.map((cause) => ({ ...cause, findings: cause.findings.map((i) => data.findings[i]) }));
  const findings = causes.flatMap((cause) => cause.findings);
  const stepsOf = (finding) => [...finding.evidence.filter((step) => step.line),
    ...finding.calls.filter((call) => !call.in_library)
      .map((call) => ({ ...call, message: "a call here leads to a finding" }))];
  const places = [...[...findings].sort((a, b) => rank(b) - rank(a)), ...findings.flatMap(stepsOf)];
  const lines = [...groupBy(places, (place) => `${place.line} ${place.file}`).values()].map((list) =>
    ({ file: list[0].file, line: list[0].line, findings: list.filter((place) => place.rule), steps: list }));
  const code = codeView(lines, {
    caption: ["For the machine code, use ", html("code", {}, "lanewise annotate --format html"), "."],
    nothing: "No finding is on this line.",
    weigh: ({ findings: [worst] }) => ({ heat: worst ? rank(worst) : 0, margin: worst ? worst.severity : "why" }),
    describe: (line) => (line.findings.length ? line.findings.map((finding) => describeFinding(finding, code))
      : html("p", {}, prose(line.steps[0].message))),
  });
  const list = html("ol.items"), more = html("button", { click: listMore }, "Show more");

  function listMore() {
    for (const cause of causes.slice(list.children.length, list.children.length + FINDINGS_AT_ONCE)) {
      list.append(html("li", {}, findingHeading(cause.findings[0]), placesOf(cause.findings, code),
        !!cause.weight && html("div.quiet", {}, cause.weight)));
    }
    more.hidden = list.children.length === causes.length;
  }

  listMore();
  const [headline, ...rest] = data.summary.split("; ");
  show(byId("title"), headline);
  show(byId("subtitle"), rest.join("; "));
  show(byId("main"), findings.length > 0 && [
    html("section", { id: "findings" }, html("h2", {}, "Findings: errors first, then the costliest"), list, more),
    code.node, html("section", { id: "rules" }, html("h2", {}, "By rule"), facts(data.by_rule))]);
  if (findings.length) code.select(findings[0]);
}

/** An entry point's lines come together, and a line that comes again starts another of its name. */
function annotatedEntries() {
  const entries = [], kernels = groupBy(data.kernels, (kernel) => kernel.name);
  let seen = new Set();
  for (const line of data.lines) {
    const last = entries.length && entries[entries.length - 1].lines[0], key = `${line.line} ${line.file}`;
    if (!last || last.entry_point !== line.entry_point || last.machine_code !== line.machine_code ||
        seen.has(key) || line.instructions.some((insn) => seen.has(insn.address))) {
      entries.push({ lines: [], kernel: line.machine_code && (kernels.get(line.entry_point) || []).shift() });
      seen = new Set();
    }
    seen.add(key);
    if (line.machine_code) line.instructions.forEach((insn) => seen.add(insn.address));
    entries[entries.length - 1].lines.push(line);
  }
  return entries;
}
