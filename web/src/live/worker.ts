// A shared worker that holds one stream for all tabs, since a browser has only six connections to a host.
import { keepStream } from "../client/stream";
import { pulseChannel, toPulse } from "./pulse";

const channel = pulseChannel(location.search);
let close: (() => void) | undefined;

// A new stream gives the new tab its snapshot, and carries the cookie of the latest sign-in.
addEventListener("connect", () => {
  close?.();
  close = keepStream(new URL(`api/v1/stream${location.search}`, location.href), (data) =>
    channel.postMessage(toPulse(data)),
  );
});
