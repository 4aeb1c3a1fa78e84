import "./ui/base.css";
import { render } from "preact";
import { watchActivity } from "./app/activity";
import { App } from "./app/App";

void watchActivity();
render(<App />, document.getElementById("app") ?? document.body);
