import "./editor/canvas";
import "./editor/commands";
import "./editor/curl";
import "./editor/drag";
import "./editor/paths";
import "./editor/zoom";
