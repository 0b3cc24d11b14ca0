// What the pages share. Text from the server is only ever set as text.
"use strict";

const $ = id => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

const MOVE_KEYS = {
  ArrowUp: "forward", KeyW: "forward", ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right",
};
const REPEAT_MS = 80, HOLD_MS = 300, RECONNECT_MS = 1000;

/** A socket that reconnects by itself, and calls `onOpen` each time. Every message gets one reply. */
class Line {
  waiting = 0;

  constructor(page, onOpen, onReply) {
    const url = new URL(`${page}/socket${location.search}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const connect = () => {
      this.socket = new WebSocket(url);
      this.socket.onopen = () => {
        this.waiting = 0;
        onOpen();
      };
      this.socket.onmessage = event => {
        const reply = JSON.parse(event.data);
        this.waiting--;
        $("status").textContent = reply.type === "error" ? reply.text : "";
        if (reply.type !== "error") onReply(reply);
      };
      this.socket.onclose = () => {
        $("status").textContent = "Not connected. Trying again…";
        setTimeout(connect, RECONNECT_MS);
      };
    };
    connect();
  }

  send(message) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.waiting++;
    this.socket.send(JSON.stringify(message));
  }
}

function showPictures({ frame, map, blocked }) {
  $("frame").src = frame;
  $("frame").classList.toggle("blocked", blocked);
  if (map) $("map").src = map;
}

function showFacts(facts) {
  const pair = ([name, text]) => [element("dt", { textContent: name }), element("dd", { textContent: text })];
  $("facts").replaceChildren(...Object.entries(facts).flatMap(pair));
}

/** Call `onMove(move, event)` for the keys and buttons. One that is held repeats no faster than frames come. */
function listenForMoves(line, onMove) {
  let lastMs = 0, timer;
  const move = (name, event, held) => {
    if (held && (line.waiting || performance.now() - lastMs < REPEAT_MS)) return;
    lastMs = performance.now();
    onMove(name, event);
  };
  addEventListener("keydown", event => {
    const forOthers = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select");
    if (forOthers || !MOVE_KEYS[event.code]) return;
    event.preventDefault();
    move(MOVE_KEYS[event.code], event, event.repeat);
  });
  for (const button of document.querySelectorAll("[data-move]")) {
    button.onpointerdown = event => {
      if (event.button) return;
      clearInterval(timer);
      move(button.dataset.move, event);
      const repeat = () => performance.now() - event.timeStamp > HOLD_MS && move(button.dataset.move, event, true);
      timer = setInterval(repeat, REPEAT_MS / 4);
    };
    button.onpointerup = button.onpointerleave = button.onpointercancel = button.onblur = () => clearInterval(timer);
    // A click with no count came from the keyboard.
    button.onclick = event => event.detail || move(button.dataset.move, event);
  }
}
