// Places an order with one quick request and follows it. The job's id stays in the address, so a reload
// finds the order again.
import { cancel, fileUrl, progressBar, start, watch } from "./taskwell/taskwell.js";

const element = (id) => document.getElementById(id);
const form = document.querySelector("form");

function say(text) {
  document.querySelector("section").hidden = false;
  element("status").textContent = text;
}

function showProgress(progress) {
  element("bar").textContent = progressBar(progress);
  if (progress.last_item && progress.last_item !== element("steps").lastChild?.textContent) {
    element("steps").appendChild(document.createElement("li")).textContent = progress.last_item;
  }
}

async function follow(id) {
  history.replaceState(null, "", `#${id}`);
  say("Accepted. We are working on your order.");
  element("cancel").hidden = false;
  element("cancel").onclick = () => cancel(id).catch((error) => say(error.message));

  const job = await watch(id, { onProgress: showProgress });
  if (job.state === "cancelled") return say("Your order was cancelled.");
  if (job.state === "failed") return say(`Your order failed: ${job.error}`);
  say(`Order ${job.result.order} is complete.`);
  element("receipt").href = fileUrl(id, "receipt.txt");
  element("receipt").hidden = false;
}

/** Shows one order, from getting its id to its end. */
async function show(getId) {
  element("place").disabled = element("receipt").hidden = true;
  element("bar").textContent = element("steps").textContent = "";
  try {
    await follow(await getId());
  } catch (error) {
    say(error.message);
  }
  element("place").disabled = false;
  element("cancel").hidden = true;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { item, quantity } = Object.fromEntries(new FormData(form));
  show(async () => (await start("purchase-order", { item, quantity: Number(quantity) })).id);
});

if (location.hash) show(() => location.hash.slice(1));
