// The roles of a warp-specialised kernel: a timeline for each, and which of them waits.
/* global colour, facts, html, percent, prose, whole */
/* exported pipelineSection */

const ACTIVITIES = {
  working: { title: "working", hue: 0 },
  products: { title: "waiting for wgmma", hue: 2 },
  mbarrier: { title: "at an mbarrier", hue: 1 },
  barrier: { title: "at a barrier", hue: 4 },
};

function roleRow(role) {
  const { first_warp: first, last_warp: last } = role;
  const warps = last > first ? `warps ${first}–${last}` : `warp ${first}`;
  const step = (name) => html("span", name in ACTIVITIES
    ? { style: colour(ACTIVITIES[name].hue), title: ACTIVITIES[name].title } : {});
  return html("div.role", { "data-role": role.role },
    html("span", {}, html("b", {}, role.role), ` ${warps}`),
    html("div.timeline", {}, role.timeline.map(step)),
    html("span.quiet", {},
      html("span", { "data-figure": "mbarrier" }, percent(role.shares.mbarrier)), " at mbarriers"));
}

function pipelineSection(pipeline) {
  const key = ({ title, hue }) => html("span", {}, html("b", { style: colour(hue) }, "\u00a0"), title);
  return html("section", { id: "pipeline" }, html("h2", {}, "Timeline of each role, estimated"),
    html("p.quiet", {}, `${whole(pipeline.cycles)} cycles of one block, from cycle ${whole(pipeline.first_cycle)}.`),
    pipeline.roles.map(roleRow), html("div.legend", {}, Object.values(ACTIVITIES).map(key)),
    facts([["waits", prose(pipeline.messages[0])], ["stages", prose(pipeline.messages[1])]]));
}
