<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes' own Fast DDS profile. It offers publishers no shared-memory address, so they send
     over UDP, and a node that is killed holds none of their buffers. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="tracking_nodes_receiver" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
