// The chat page. A turn runs on the server, which stores each entry; this page streams it while it can, and
// otherwise asks for the entries that it lacks. Only an entry is markup, and the model's words arrive as text.
"use strict";

(() => {
  const $ = (selector, root = document) => root.querySelector(selector);
  const form = $("#ask"), entries = $("#entries"), draft = $("#draft"), doing = $("#doing");
  if (!form) return;
  const { conversation, question, model } = form.elements;
  const path = () => "/chat/" + encodeURIComponent(conversation.value);
  const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
  let busy = false;

  // grow follows the end of the page, unless the person has scrolled up to read.
  function grow(change) {
    const atEnd = innerHeight + scrollY > document.documentElement.scrollHeight - 80;
    change();
    if (atEnd) toEnd();
  }

  function status(text) {
    doing.hidden = !text;
    doing.lastElementChild.textContent = text;
  }

  function setBusy(now) {
    const focused = document.activeElement;
    busy = $("#send").hidden = now;
    $("#stop").hidden = !now;
    $("#stop").disabled = !conversation.value;
    status(now ? "Waiting for the model" : "");
    if (focused.matches("#send, #stop, [data-go-on]")) question.focus({ preventScroll: true });
  }

  function dropDraft() {
    draft.hidden = true;
    $("p", draft).textContent = "";
  }

  function take(event) {
    if (event.conversation) {
      conversation.value = event.conversation;
      history.replaceState(null, "", path());
      $("#welcome")?.remove();
      $("#stop").disabled = false;
      question.placeholder = "Ask more";
    } else if (event.say) {
      draft.hidden = false;
      $("p", draft).append(event.say);
      status("");
    } else if (event.calling) {
      dropDraft();
      status("Running " + event.calling);
    } else if (event.entry) {
      dropDraft();
      entries.append(auscult.parse(event.entry));
      status(entries.lastElementChild.matches(".end") ? "" : "Waiting for the model");
    }
  }

  async function stream(response) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      grow(() => lines.forEach((line) => take(JSON.parse(line))));
    }
  }

  // follow catches up with the stored conversation, until no turn runs in it.
  async function follow() {
    dropDraft();
    for (;;) {
      const response = await auscult.request(`${path()}/news?after=${entries.children.length}`, null, { background: true });
      const news = auscult.parse(await response.text());
      grow(() => {
        for (const part of ["#conversations", "#subject"]) {
          if (!$(part).contains(document.activeElement)) $(part).replaceChildren(...$(part, news).childNodes);
        }
        entries.append(...$("#entries", news).children);
      });
      if (!("busy" in $("#entries", news).dataset)) break;
      await new Promise((done) => setTimeout(done, 700));
    }
    if (!entries.lastElementChild.matches(".end")) throw new Error("the last turn was cut off before its end; ask again to go on");
  }

  async function during(work) {
    if (busy) return;
    auscult.complain(form);
    grow(() => setBusy(true));
    await work().catch((error) => auscult.complain(form, error));
    setBusy(false);
  }

  const ask = (text) => during(async () => {
    const response = await auscult.request("/chat/turn", new URLSearchParams({ conversation: conversation.value, model: model.value, question: text }));
    if (question.value.trim() === text.trim()) question.value = "";
    $("h3", draft).textContent = model.value;
    toEnd();
    await stream(response).catch(() => {}); // the turn goes on without us
    await follow();
  });

  function stop() {
    if (!busy || !conversation.value) return;
    status("Stopping");
    auscult.request(path() + "/stop", new URLSearchParams()).catch((error) => auscult.complain(form, error));
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(question.value);
  });
  question.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  $("#stop").addEventListener("click", stop);
  document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && stop());
  entries.addEventListener("click", (event) => event.target.matches("[data-go-on]") && model.reportValidity() && ask("Go on."));

  if (conversation.value) {
    toEnd();
    if (!entries.lastElementChild.matches(".end")) during(follow);
  }
})();
