import { render } from "preact";
import { App } from "./App";
import { goLive } from "./live/live";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/data.css";
import "./styles/views.css";

render(<App />, document.body);
void goLive();
