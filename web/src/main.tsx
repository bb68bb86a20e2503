import { render } from "preact";
import "./styles/base.css";

render(<h1>Taskwell</h1>, document.body);
