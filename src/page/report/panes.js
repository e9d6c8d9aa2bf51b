// Source and machine code side by side. Only the rows in view exist, so length costs nothing.

/* global clamp, data, hex, html, most, range, show, svg */
/* exported codeView, sourceLines */

const ROW = 20, GUTTER = 34, SPARE_ROWS = 30;

/** Each row has `number`, `text`, `margin` and `heat`, and may have `awaits`, a list of rows. */
function pane(name, rows, pick) {
  const arrows = rows.some((row) => row.awaits && row.awaits.length);
  const hottest = most(rows.map((row) => row.heat)) || 1;
  const margin = most(rows.map((row) => row.margin.length)) + 1;
  const width = `calc(${most(rows.map((row) => row.text.length)) + margin + 9}ch + ${GUTTER}px)`;
  const sheet = html("div", { style: `height: ${rows.length * ROW}px; width: ${width}; ` +
    `--margin: ${margin}ch; --gutter: ${arrows ? GUTTER : 0}px` });
  const id = (i) => `${name.replace(" ", "-")}-${i}`;
  let chosen = -1, related = new Set();

  function drawArrows(from, to) {
    const y = (i) => (clamp(i, from - 1, to + 1) - from + 0.5) * ROW;
    const paths = [];
    rows.forEach((row, i) => (row.awaits || []).forEach((load) => {
      if ((i < from || i >= to) && (load < from || load >= to)) return;
      const reach = Math.max(GUTTER - 12 - 2 * Math.abs(i - load), -8), edge = GUTTER - 2;
      paths.push(svg("path", { class: i === chosen || load === chosen ? "lit" : null,
        d: `M${edge} ${y(i)}C${reach} ${y(i)} ${reach} ${y(load)} ${edge} ${y(load)}` }));
    }));
    return svg("svg", { class: "arrows", width: GUTTER, height: (to - from) * ROW,
      style: `top: ${from * ROW}px`, "aria-hidden": true }, paths);
  }

  function draw() {
    const top = Math.floor(node.scrollTop / ROW), from = Math.max(top - 5, 0);
    const to = Math.min(top + SPARE_ROWS, rows.length);
    show(sheet, rows.slice(from, to).map((row, k) => html(related.has(from + k) ? "div.row.related" : "div.row",
      { id: id(from + k), role: "option", "aria-selected": from + k === chosen, "aria-setsize": rows.length,
        "aria-posinset": from + k + 1, style: `top: ${(from + k) * ROW}px`, click: () => pick(from + k) },
      html("span.heat", { style: `--share: ${(100 * row.heat) / hottest}%` }, row.margin),
      html("span.number", {}, row.number), html("span", {}, row.text))), arrows && drawArrows(from, to));
  }

  function keydown(event) {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -12, PageDown: 12, Home: -Infinity, End: Infinity };
    if (!(event.key in steps)) return;
    event.preventDefault();
    pick(clamp(chosen + steps[event.key], 0, rows.length - 1));
  }

  const node = html("div.pane", { role: "listbox", "aria-label": name, tabindex: 0, scroll: draw, keydown },
    sheet);
  node.choose = (row, others = []) => {
    chosen = row;
    related = new Set(others);
    node.setAttribute("aria-activedescendant", row < 0 ? "" : id(row));
    if (row >= 0 && (row * ROW < node.scrollTop || (row + 1) * ROW > node.scrollTop + node.clientHeight)) {
      node.scrollTop = row * ROW - node.clientHeight / 3;
    }
    draw();
  };
  draw();
  return node;
}

const sources = new Map(data.sources || []);

function sourceLines(file) {
  if (typeof sources.get(file) === "string") sources.set(file, sources.get(file).replace(/\n$/, "").split("\n"));
  return sources.get(file) || [];
}

const placeName = (place) => (place.line ? `${place.file}:${place.line}` : "code with no line");

/** Every line of each file that `lines` names, or for a file that is not to be had, just those. */
function sourceRows(lines, weigh) {
  const files = new Map();
  for (const line of lines) files.set(line.file, (files.get(line.file) || new Map()).set(line.line, line));
  return [...files].flatMap(([file, known]) => {
    const texts = sourceLines(file);
    const numbers = new Set([...range(texts.length).map((i) => i + 1), ...known.keys()]);
    const standIn = (number) => {
      const own = known.get(number).instructions || [];
      return number && own.length === 1 ? own[0].text : `(${placeName({ file, line: number })})`;
    };
    const heading = files.size > 1 ? [{ number: "", text: `── ${file}`, margin: "", heat: 0 }] : [];
    return heading.concat([...numbers].map((number) => ({
      file, at: number, line: known.get(number), number: number ? String(number) : "",
      text: number && number <= texts.length ? texts[number - 1] : standIn(number),
      ...(known.has(number) ? weigh(known.get(number)) : { margin: "", heat: 0 }),
    })));
  });
}

/**
 * `kind` has `weigh(line or instruction)`, `awaits(instruction)`, which gives addresses, and
 * `describe(line, instruction, code)`. The result has a `node`, and makes links into it.
 */
function codeView(lines, kind) {
  const rows = sourceRows(lines, kind.weigh);
  const listed = lines.flatMap((line) => (line.instructions || []).map((insn) => ({ line, insn })))
    .sort((a, b) => a.insn.address - b.insn.address);
  const positions = new Map(listed.map(({ insn }, i) => [insn.address, i]));
  const details = html("div", { id: "details", "aria-live": "polite" });
  const source = pane("Source", rows, (row) => select(row, null));
  const machine = pane("Machine code", listed.map(({ insn }) => ({
    number: hex(insn.address), text: insn.text, ...kind.weigh(insn),
    awaits: kind.awaits(insn).filter((at) => positions.has(at)).map((at) => positions.get(at)),
  })), (i) => code.select({ address: listed[i].insn.address }));

  function select(row, insn) {
    const line = rows[row].line, own = (line && line.instructions) || [];
    const shown = insn || own.reduce((a, b) => (kind.weigh(b).heat > kind.weigh(a).heat ? b : a), own[0]);
    source.choose(row);
    machine.choose(shown ? positions.get(shown.address) : -1, own.map((i) => positions.get(i.address)));
    show(details, line ? [html("h3", {}, placeName(line)), kind.describe(line, shown, code)]
      : html("p.quiet", {}, kind.nothing));
  }

  const code = {
    node: html("section", { id: "code" }, html("h2", {}, "Code"), html("p.quiet", {}, kind.caption),
      html("div.pair", {}, html("div", {}, html("h3", {}, "Source"), source),
        listed.length > 0 && html("div", {}, html("h3", {}, kind.title), machine)), details),
    /** A place has an `address`, or a `file` and a `line`. */
    select(place) {
      const found = listed[positions.get(place.address)], at = found ? found.line : place;
      const row = rows.findIndex((r) => r.file === at.file && r.at === at.line);
      if (row >= 0) select(row, found && found.insn);
    },
    goTo(place) {
      code.select(place);
      source.focus({ preventScroll: true });
      code.node.scrollIntoView();
    },
    link: (place, text = placeName(place)) => html("button.link", { click: () => code.goTo(place) }, text),
    arrow: (ends) => ends.map((end, i) => [i > 0 && " → ", code.link(end, code.name(end.address))]),
    name(address) {
      const found = listed[positions.get(address)];
      if (!found) return hex(address);
      const parts = data.mnemonics[found.insn.text];
      const mnemonic = parts ? parts.mnemonic + parts.modifiers : found.insn.text;
      return found.line.line ? `${mnemonic} on line ${found.line.line}` : `${mnemonic} at ${hex(address)}`;
    },
  };
  return code;
}
