
(() => {
  "use strict";
  const colours = ["#6e7781", "#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#1f2328"];
  const overview = document.getElementById("overview");
  const outage = JSON.parse(overview.dataset.outage);
  const all = [...document.querySelectorAll(".series")].map(({dataset}, index) => ({
    name: dataset.name,
    columns: dataset.columns.split(","),
    points: JSON.parse(dataset.points),
    colour: colours[index % colours.length],
    dash: index < colours.length ? [] : [6, 4],
  }));

  function shadeOutage(plot) {
    const [from, to] = outage.map(seconds => plot.valToPos(seconds, "x", true));
    const {ctx, bbox} = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.fillStyle = "#f6ece4";
    ctx.fillRect(from, bbox.top, to - from, bbox.height);
    ctx.restore();
  }

  // A point in time stands for the bucket that starts there, so it is drawn as a step.
  const fromZero = {range: (_, min, max) => [0, 1.08 * max || 1]};
  const steps = {height: 270, x: {}, y: fromZero, line: {points: {show: false}, paths: uPlot.paths.stepped({align: 1})}};
  const dots = {height: 420, x: {range: (_, min, max) => [0.95 * min, 1.02 * max]}, y: fromZero, line: {points: {show: true, size: 7}}};
  const logDots = {...dots, x: {distr: 3}, y: {distr: 3}};

  // Each line is a series and the two of its columns to plot.
  function chart(parent, title, xLabel, yLabel, lines, look = steps) {
    const box = parent.appendChild(Object.assign(document.createElement("div"), {className: "chart"}));
    const size = () => ({width: box.clientWidth, height: look.height});
    const data = uPlot.join(lines.map(({points, x, y}) => {
      const sorted = [...points].sort((a, b) => a[x] - b[x]);
      // uPlot keeps one point for each x, so ties are moved apart, too little to see.
      const apart = look === steps ? 0 : 1e-6;
      return [sorted.map((point, i) => point[x] + i * apart), sorted.map(point => point[y])];
    }));
    const plot = new uPlot({
      title,
      ...size(),
      scales: {x: {time: false, ...look.x}, y: {...look.y}},
      axes: [{label: xLabel}, {label: yLabel, size: 76}],
      series: [{label: "At"}, ...lines.map(({name, colour, dash}) =>
        ({label: name, stroke: colour, dash, width: 2, spanGaps: true, ...look.line}))],
      hooks: {drawClear: outage.length ? [shadeOutage] : []},
    }, data, box);
    new ResizeObserver(() => plot.setSize(size())).observe(box);
  }

  if (all.length && all[0].columns[0] === "seconds") {
    const time = outage.length ? "Seconds (the outage is shaded)" : "Seconds";
    chart(overview, "Load on the service", time, "Requests a second", all.map(one => ({...one, x: 0, y: 1})));
    chart(overview, "Calls that succeed", time, "Calls a second", all.map(one => ({...one, x: 0, y: 2})));
    for (const {name, points} of all) {
      chart(document.getElementById("policies"), name, time, "A second", [
        {name: "Requests", colour: colours[1], points, x: 0, y: 1},
        {name: "Successes", colour: colours[2], points, x: 0, y: 2},
      ]);
    }
  } else if (all.length) {
    const [, work, time] = all[0].columns;
    const lines = all.map(one => ({...one, x: 1, y: 2}));
    const least = some => Math.min(...some.flatMap(one => one.points.map(point => point[1])));
    const leaders = lines.filter(one => least([one]) <= 2 * least(lines));
    chart(overview, "The leading forms, with a point for each base: lower left is better", work, time, leaders, dots);
    chart(overview, "All forms", work, time, lines, logDots);
  }
})();
