"use strict";

const STEP_MS = 70;
let walking = false, timer, lastAsked, seed = 0;

const line = new Line("ask", openHouse, reply => {
  // A reply that another request has overtaken is about a walk that was given up.
  if (line.waiting && reply.type !== "house") return;
  ({ house: showHouse, declined: showDeclined, walk: showWalk })[reply.type](reply);
});
const pressed = id => $(id).ariaPressed === "true";

function startOver(message, status) {
  walking = false;
  clearTimeout(timer);
  for (const id of ["facts", "ranking", "verdict", "step"]) $(id).replaceChildren();
  $("declined").hidden = true;
  $("status").textContent = status;
  line.send({ ...message, house: $("house").selectedIndex });
}

function openHouse() {
  startOver({ type: "open" }, "Loading the house…");
}

function showHouse(reply) {
  const example = text => element("button", {
    textContent: text,
    onclick: () => {
      $("question").value = text;
      $("asking").requestSubmit();
    },
  });
  showPictures(reply);
  $("examples").replaceChildren(...reply.examples.map(example));
}

function showDeclined(reply) {
  Object.assign($("declined"), { hidden: false, textContent: `Declined: ${reply.text}` });
}

function showWalk(reply) {
  const hidden = reply.in_sight ? {} : { Note: "Some of this is too small or hidden to be seen from the floor." };
  showPictures(reply);
  showFacts({ Reading: reply.reading, Truth: reply.truth, ...hidden });
  $("step").textContent = reply.step ? `Step ${reply.step}: ${reply.doing}` : "";
  $("ranking").replaceChildren(...reply.ranking.map(bar));
  const answer = reply.ranking[0]?.[0], verdict = answer === reply.truth ? "right" : "wrong";
  $("verdict").textContent = reply.ended ? `Answer: ${answer ?? "none"} (${verdict})` : "If it stopped now";
  $("verdict").className = reply.ended ? verdict : "note";
  walking = !reply.ended;
  goOn();
}

function bar([answer, chance]) {
  const row = element("label");
  const percent = `${Math.round(100 * chance)}%`;
  row.append(element("span", { textContent: answer }), element("progress", { value: chance }), percent);
  return row;
}

function goOn() {
  clearTimeout(timer);
  if (walking && !pressed("pause") && !line.waiting)
    timer = setTimeout(() => line.send({ type: "next" }), pressed("fast") ? 0 : STEP_MS);
}

$("house").onchange = openHouse;

$("asking").onsubmit = event => {
  event.preventDefault();
  const asked = { type: "ask", agent: $("agent").selectedIndex, text: $("question").value };
  // The same again gets another start. Another agent gets the same one, so that they can be compared.
  if (JSON.stringify(asked) === lastAsked) seed++;
  lastAsked = JSON.stringify(asked);
  $("pause").ariaPressed = false;
  startOver({ ...asked, seed }, "Reading the question…");
};

for (const id of ["pause", "fast"]) {
  $(id).onclick = () => {
    $(id).ariaPressed = !pressed(id);
    goOn();
  };
}
