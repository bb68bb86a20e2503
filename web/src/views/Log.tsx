import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { apiUrl, fetchText, path, query } from "../api/api";
import { isPassing } from "../client/request";
import { keepLoading } from "../live/resource";
import { Card } from "../ui/layout";

const keptChars = 100_000;
// eslint-disable-next-line no-control-regex -- the colour codes that commands write for terminals
const terminalColours = /\x1b\[[\d;]*m/g;

export function Log({ id, done }: { id: string; done: boolean }) {
  const route = path`jobs/${id}/log`;
  const [log, setLog] = useState({ text: "", cut: false });
  const box = useRef<HTMLPreElement>(null);
  const following = useRef(true);

  useLayoutEffect(() => {
    let cursor: string | null = null;
    return keepLoading(async () => {
      try {
        const { text, headers } = await fetchText(route + query({ cursor }));
        cursor = headers.get("Taskwell-Log-Cursor");
        if (text) {
          setLog((old) => {
            const all = (old.text + text).replace(terminalColours, "");
            return { text: all.slice(-keptChars), cut: old.cut || all.length > keptChars };
          });
        }
        return true;
      } catch (error) {
        return !isPassing(error);
      }
    });
  }, [route]);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [log]);

  const whole = (
    <a href={apiUrl(route).href} download={`job-${id}.log`}>
      Download
    </a>
  );
  return (
    <Card title="Log" note={log.cut && "Only its end is shown."} actions={log.text && whole}>
      {log.text ? (
        <pre
          ref={box}
          class="code"
          tabIndex={0}
          onScroll={({ currentTarget: pre }) =>
            (following.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24)
          }
        >
          {log.text}
        </pre>
      ) : (
        <p class="body muted">{done ? "Nothing was logged." : "Nothing has been logged yet."}</p>
      )}
    </Card>
  );
}
