"use strict";

const link = new URLSearchParams(location.search);
const participant = ["participant", "PROLIFIC_PID", "workerId"].map(name => link.get(name)).find(Boolean) ?? "";
const driven = navigator.webdriver || navigator.userAgent.includes("Headless");
let turn;

function showScreen(id) {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== id;
}

function show(reply) {
  showScreen(reply.type === "done" && !reply.code ? "none" : reply.type);
  if (reply.type === "done") $("code").textContent = reply.code;
  if (reply.type !== "view") return;
  if (reply.turn !== turn || reply.question !== $("question").textContent) {
    $("turn").textContent = turn = reply.turn;
    $("question").textContent = reply.question;
    const options = reply.choices.map(choice => new Option(choice, choice));
    $("answer").replaceChildren(new Option("choose…", ""), ...options);
    $("saved").textContent = reply.saved ? "Your last answer is saved." : "";
    document.activeElement.blur();
  }
  $("steps").textContent = reply.steps_left ? `Steps left: ${reply.steps_left}${reply.steps_left < 1000 ? "" : " or more"}.` : "No steps left: please answer.";
  showPictures(reply);
}

if (/^\P{C}{1,100}$/u.test(participant)) {
  const line = new Line("collect", () => line.send({ type: "join", participant }), show);
  const input = (message, event) => {
    if (!$("view").hidden) line.send({ ...message, turn, by_hand: event.isTrusted && !driven });
  };
  listenForMoves(line, (move, event) => input({ type: "move", move }, event));
  $("begin").onclick = () => line.send({ type: "join", participant, begin: true });
  // After a click, the walking keys must not go on choosing answers.
  let clicked = false;
  $("answer").onpointerdown = () => { clicked = true; };
  $("answer").onkeydown = () => { clicked = false; };
  $("answer").onchange = () => { if (clicked) $("answer").blur(); };
  $("answering").onsubmit = event => {
    event.preventDefault();
    input({ type: "answer", answer: $("answer").value }, event);
  };
} else {
  showScreen("nameless");
}
