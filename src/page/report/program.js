// A whole program: how it ended, and its kernels by time.

/* global data, duration, html, percent, plural, sum, whole */
/* exported launchName, programSection */

function launchName(launch) {
  const { total } = launch;
  return [launch.kernel, `grid ${launch.grid.join("×")}`, ...(total ? [`block ${launch.block.join("×")}`,
    `${whole(total.launches)} ×`, total.estimates.duration_ns && duration(total.estimates.duration_ns)] : [])]
    .filter(Boolean).join(", ");
}

/** `choose` shows the launch at a position in the list. */
function programSection(choose) {
  const { program } = data, timeOf = (kernel) => kernel.estimates.duration_ns || 0;
  const all = sum(program.kernels.map(timeOf));
  const ending = program.stopped ? "was stopped"
    : program.signal ? `was ended by signal ${program.signal}` : `exited with status ${program.exit_status}`;
  const row = (kernel) => {
    const index = data.launches.findIndex((launch) => launch.symbol === kernel.symbol);
    return html("li.advice", {},
      html("b", {}, timeOf(kernel) ? [duration(timeOf(kernel)),
        html("small", {}, `${percent(timeOf(kernel) / all)}, estimated`)] : "no time"),
      html("div", {}, index < 0 ? kernel.kernel : html("button.link", { click: () => choose(index) }, kernel.kernel),
        html("p.quiet", {}, `Launches: ${whole(kernel.launches)}, in ${plural(kernel.shapes, "shape")}. ` +
          `${plural(kernel.counts.warp_instructions, "warp instruction")}.`)));
  };
  return html("section", {}, html("h2", {}, "The program"),
    html("p", {}, html("code", {}, program.command),
      ` ${ending}. Launches measured: ${whole(program.measured)} of ${whole(program.launches)}.`),
    html("ol.items.ranking", {}, program.kernels.map(row)),
    program.kernels.length > 0 && html("p.quiet", {}, "Below is the first launch of the chosen kernel and shape.",
      sum(program.kernels.map((kernel) => kernel.shapes)) > data.launches.length &&
        ` This page has the ${data.launches.length} costliest shapes, and the JSON has all.`));
}
