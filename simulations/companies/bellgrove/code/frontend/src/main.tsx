import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Navigate, Outlet, Route, Routes } from "react-router-dom";
import { Account } from "./account/Account";
import { SignIn } from "./account/SignIn";
import { Deliveries } from "./deliveries/Deliveries";
import { IntegrationSetup } from "./integrations/IntegrationSetup";
import { OAuthCallback } from "./integrations/OAuthCallback";
import { Onboarding } from "./onboarding/Onboarding";

function Layout() {
  return (
    <main>
      <nav>
        <Link to="/deliveries">Deliveries</Link>
        <Link to="/integrations">Integrations</Link>
        <Link to="/account">Account</Link>
      </nav>
      <Outlet />
    </main>
  );
}

createRoot(document.getElementById("root")!).render(
  <BrowserRouter>
    <Routes>
      <Route element={<Layout />}>
        <Route index element={<Navigate to="/deliveries" />} />
        <Route path="/deliveries" element={<Deliveries />} />
        <Route path="/integrations" element={<IntegrationSetup />} />
        <Route path="/account" element={<Account />} />
      </Route>
      <Route path="/oauth/callback" element={<OAuthCallback />} />
      <Route path="/welcome" element={<Onboarding />} />
      <Route path="/sign-in" element={<SignIn />} />
    </Routes>
  </BrowserRouter>,
);
